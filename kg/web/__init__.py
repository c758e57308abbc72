"""The explorer and the SPARQL endpoint, served or exported."""
