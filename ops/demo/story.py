"""What the demo's repository holds, what is asked for, and what the scripted agent does about it."""

from typing import Any


def a_test(name: str, module: str, *claims: str) -> str:
    body = "".join(f"        self.assertEqual({claim})\n" for claim in claims)
    head = f"import unittest\n\nfrom {module} import *\n\n\n"
    return f"{head}class Test(unittest.TestCase):\n    def test_{name}(self):\n{body}"


def usage(tokens: int) -> dict[str, int]:
    """Made up, as no model is called."""
    return {"inputTokens": tokens, "outputTokens": tokens // 9, "totalTokens": tokens + tokens // 9}


FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nPrices are in cents.\n",
    "NOTES.md": "Things to do:\n",
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "test_cart.py": a_test("total", "cart", "total([250, 100]), 350"),
}

OWN_EDIT = "Things to do:\n- this line is yours, and is not committed\n"

DISCOUNT = "Add a percentage discount"
RECEIPT = "Print a receipt that shows the discount"
README = "Say in the README how to run the tests"

RULES: list[dict[str, Any]] = [
    {
        "when": [DISCOUNT, "AssertionError"],
        "seconds": 0.3,
        "say": "The check shows that I returned the amount taken off, not the price that is left.",
        "write": {"discount.py": "def discounted(cents, percent):\n    return cents - cents * percent // 100\n"},
        "usage": usage(24_000),
        "commit": "Return the discounted price",
    },
    {
        "when": [DISCOUNT],
        "seconds": 0.3,
        "say": "I will add the function and a test for it.",
        "write": {
            "discount.py": "def discounted(cents, percent):\n    return cents * percent // 100\n",
            "test_discount.py": a_test("a_tenth_off", "discount", "discounted(1000, 10), 900"),
        },
        "usage": usage(24_000),
        "commit": "Add a percentage discount",
    },
    {
        "when": [RECEIPT],
        "seconds": 0.3,
        "say": "The discount has been merged, so the receipt can use it.",
        "write": {
            "receipt.py": "from cart import total\nfrom discount import discounted\n\n\n"
            'def receipt(prices, percent):\n    return f"{percent}% off: {discounted(total(prices), percent)}"\n',
            "test_receipt.py": a_test("receipt", "receipt", 'receipt([600, 400], 10), "10% off: 900"'),
        },
        "usage": usage(24_000),
        "commit": "Print a receipt",
    },
    {
        "when": [README],
        "seconds": 0.5,
        "say": "One line will do.",
        "write": {"README.md": FILES["README.md"] + "\nRun the tests with `python -m unittest`.\n"},
        "usage": usage(24_000),
        "commit": "Say how to run the tests",
    },
]
