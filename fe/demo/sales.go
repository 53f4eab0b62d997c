package demo

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

const (
	salesRows = 500_000
	salesDays = 365
)

const createSales = `CREATE TABLE IF NOT EXISTS demo.sales (
	sold_on  DATE NOT NULL,
	city     VARCHAR(32) NOT NULL,
	product  VARCHAR(32) NOT NULL,
	quantity INT NOT NULL,
	price    DECIMAL(10, 2) NOT NULL
) DUPLICATE KEY(sold_on) COMMENT "generated sample data"`

var (
	cities   = []string{"Tokyo", "São Paulo", "Lagos", "Toronto", "Berlin", "Sydney", "Lisbon"}
	products = []struct {
		name  string
		cents int
	}{{"bucket", 650}, {"watering can", 1490}, {"hose", 2400}, {"filter", 3900}, {"rain barrel", 8900}, {"pump", 15900}}
)

// writeSales writes the same CSV every time.
func writeSales(w io.Writer) error {
	out, random := bufio.NewWriterSize(w, 64<<10), rand.New(rand.NewPCG(1, 1))
	// Early entries are drawn more often, so that totals differ.
	skewed := func(n int) int { return min(random.IntN(n), random.IntN(n)) }
	for row := range salesRows {
		day := time.Date(2025, time.January, 1+row*salesDays/salesRows, 0, 0, 0, 0, time.UTC)
		product := products[skewed(len(products))]
		cents := product.cents * (100 - 5*skewed(5)) / 100
		if _, err := fmt.Fprintf(out, "%s,%s,%s,%d,%d.%02d\n",
			day.Format(time.DateOnly), cities[skewed(len(cities))], product.name, 1+skewed(8), cents/100, cents%100); err != nil {
			return err
		}
	}
	return out.Flush()
}
