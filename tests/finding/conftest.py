import pytest

SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\ntill = "shop.web:main"\n[tool.pytest]\n',
    "kg.toml": """
        [[rule]]
        name = "money-stays-pure"
        kind = "forbids"
        predicate = "imports"
        from = ["shop/money.py"]
        patterns = ["shop/web.py"]
    """,
    "shop/__init__.py": "",
    "shop/money.py": '''
        import os

        LIMIT = os.environ["SHOP_CAP"]


        class Purse:
            """Holds coins."""

            def settle(self, amount: int, *, exact: bool = False) -> int:
                """Round a refund to cents."""
                if amount < 0:
                    raise ValueError("balance would be overdrawn")
                return round(amount)

            def count(self):
                return 0
    ''',
    "shop/web.py": """
        from flask import Flask

        from shop.money import Purse

        app = Flask(__name__)


        @app.post("/orders/<id>")
        def place(id):
            return Purse().settle(1)


        def main():
            app.run()
    """,
    "shop/mail.py": "from shop.money import Purse\n\n\ndef send(address):\n    return Purse().count()\n",
    "tests/test_money.py": """
        from shop.money import Purse


        def test_refund_is_rounded_to_whole_cents():
            assert Purse().settle(1) == 1
    """,
    "README.md": "A refund is rounded to whole cents. Rounding a refund matters.\n",
}


@pytest.fixture
def shop(repo):
    """With no store yet."""
    repo.write(SHOP).commit()
    return repo
