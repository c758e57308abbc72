"""All that kg can be asked or told, as typed operations. `table.py` lists them; the doors translate."""
