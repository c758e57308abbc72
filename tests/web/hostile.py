"""Names and texts that are markup."""

FILE = "shop/<img src=x onerror=alert(1)>#?%41&é.py"
NOTE = "</script><script>alert(2)</script> [[link]] ![](x.png) #tag"
TITLE = '"><svg onload=alert(3)>'
