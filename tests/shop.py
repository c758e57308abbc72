"""A small Python project that many tests share."""

SHOP = {
    "auth/__init__.py": "",
    "auth/hash.py": """
        import bcrypt


        def hash_pw(password):
            return bcrypt.hashpw(password)


        class Hasher:
            def check(self, password):
                return hash_pw(password) == self.stored
    """,
    "shop/__init__.py": "",
    "shop/mail.py": """
        def send_mail(address):
            print(address)


        def parseHTTPReply(reply):
            return reply.split()
    """,
    "shop/signup.py": """
        from auth.hash import hash_pw
        from shop.mail import send_mail


        def sign_up(address, password):
            send_mail(address)
            return hash_pw(password)
    """,
    "tests/test_auth.py": """
        from auth.hash import hash_pw


        def test_hash():
            assert hash_pw("x")


        def test_other():
            assert hash_pw("y")
    """,
    "README.md": "Passwords are hashed with bcrypt.\n",
}
