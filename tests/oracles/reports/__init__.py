"""Reports that Jest 30 and Go 1.26 wrote for these two projects, with their times and folders changed."""

JS = {
    "src/tax.js": """
        function rate() {
          return 2;
        }

        const round = (price) => Math.floor(price);

        const label = () => rate();

        function tax(price) {
          return round(
            price * rate()
          );
        }

        module.exports = { tax, label };
        """,
    "src/till.js": """
        const { tax, label } = require("./tax");

        function total(price) {
          return price + tax(price);
        }

        function title() {
          return label();
        }

        module.exports = { total, title };
        """,
    "test/till.test.js": """
        const { total } = require("../src/till");

        describe("till", () => {
          it("adds the tax", () => {
            expect(total(1)).toBe(3);
          });
          it.skip("has a title", () => {});
        });
        """,
}
GO = {
    "backend/go.mod": """
        module example.com/shop

        go 1.21
        """,
    "backend/tax/tax.go": """
        package tax

        func rate() int { return 2 }

        func Tax(price int) int {
            if price < 0 {
                return Refund(price)
            }
            return price * rate()
        }

        func Refund(price int) int {
            return -rate()
        }
        """,
    "backend/till/till.go": """
        package till

        import "example.com/shop/tax"

        func Total(price int) int {
            return price + tax.Tax(price)
        }
        """,
    "backend/till/till_test.go": """
        package till

        import "testing"

        func TestTotal(t *testing.T) {
            t.Run("one", func(t *testing.T) {
                if Total(1) != 3 {
                    t.Fail()
                }
            })
        }

        func TestLater(t *testing.T) { t.Skip() }
        """,
}
