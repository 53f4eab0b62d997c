package function

import (
	"cmp"
	"math"
	"time"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const maxBatchBytes = 512 << 20

// Call is one batch of work for a Kernel.
type Call struct {
	Type types.Type
	Args []*vector.Vector
	Len  int
	// Rows are the rows to compute; none has a NULL argument. A kernel clears
	// those whose result is NULL, and what it leaves in other rows is ignored.
	Rows vector.Bitmap
	Out  vector.Builder
	// MaxBytes bounds the text of all rows together. Zero means maxBatchBytes.
	MaxBytes int

	what string // names the operation in errors
	err  error

	ints      []int64
	floats    []float64
	lastRegex lastRegex
	jsonPaths *paths
	lastZones [3]*time.Location // by argument
}

// Run computes the rows of c with k. The result lasts until the next Run.
func (c *Call) Run(k Kernel, what string) (*vector.Vector, error) {
	c.what, c.err = what, nil
	if err := k(c); err != nil {
		return nil, err
	}
	if c.Rows.Count(c.Len) < c.Len {
		c.Out.KeepValid(c.Rows)
	}
	return c.Out.Vector(), nil
}

// Number returns a row of an exact argument.
func (c *Call) Number(arg, row int) decimal.Number {
	return decimal.Number{Int: c.Args[arg].Wide(row), Scale: int(c.Args[arg].Type.Scale)}
}

// intOr returns a row of an integer argument that may be left out.
func (c *Call) intOr(arg, row int, otherwise int64) int64 {
	if arg < len(c.Args) {
		return c.Args[arg].Int(row)
	}
	return otherwise
}

// textOr is intOr for text.
func (c *Call) textOr(arg, row int, otherwise string) []byte {
	if arg < len(c.Args) {
		return c.Args[arg].Text(row)
	}
	return []byte(otherwise)
}

// fail keeps the first error, which the loop that is running then returns.
func (c *Call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *Call) overflow() error {
	return sqlerr.New(sqlerr.Overflow, "%s value is out of range in %s", c.Type, c.what)
}

// Ints fills a result that is known to fit its type.
func (c *Call) Ints(f func(row int) int64) error {
	out := c.Out.Ints(c.Type, c.Len)
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for row := range c.Rows.Rows() {
		n := f(row)
		out[row], lo, hi = n, min(lo, n), max(hi, n)
	}
	c.Out.SetBounds(lo, hi)
	return c.err
}

// Exact fills an exact result, which must fit its type. f reports false for one
// that does not even fit 128 bits.
func (c *Call) Exact(f func(row int) (types.Int128, bool)) error {
	lo, hi := c.Type.Range()
	checked := func(row int) types.Int128 {
		n, ok := f(row)
		if (!ok || !n.Within(lo, hi)) && c.err == nil {
			c.err = c.overflow()
		}
		return n
	}
	if !c.Type.IsWide() {
		return c.Ints(func(row int) int64 { return checked(row).Int64() })
	}
	out := c.Out.Wides(c.Type, c.Len)
	for row := range c.Rows.Rows() {
		out[row] = checked(row)
	}
	c.Out.Narrow(c.Rows)
	return c.err
}

// Floats fills an approximate result. NaN gives NULL, and infinity an error.
func (c *Call) Floats(f func(row int) float64) error {
	out := c.Out.Floats(c.Type, c.Len)
	for row := range c.Rows.Rows() {
		out[row] = f(row)
	}
	return c.CheckFloats(out)
}

// CheckFloats is the check of Floats, for slots that are already filled.
func (c *Call) CheckFloats(out []float64) error {
	for row, x := range out {
		if math.Abs(x) <= math.MaxFloat64 || !c.Rows.Has(row) {
			continue
		}
		if math.IsInf(x, 0) {
			return c.overflow()
		}
		c.Rows.Clear(row)
	}
	return c.err
}

// Texts fills a text result; f appends a row's text to dst.
func (c *Call) Texts(f func(dst []byte, row int) []byte) error {
	c.Out.Reset(c.Type)
	for row := 0; row < c.Len && c.err == nil; row++ {
		buffer := c.Out.BeginText()
		if start := len(buffer); c.Rows.Has(row) {
			buffer = f(buffer, row)
			c.fits(int64(len(buffer) - start))
		}
		if limit := cmp.Or(c.MaxBytes, maxBatchBytes); len(buffer) > limit {
			c.fail(sqlerr.New(sqlerr.DataTooLong, "the results of %s for %d rows are longer than %d bytes in all", c.what, row+1, limit))
		}
		c.Out.EndText(buffer)
	}
	return c.err
}

// fits reports whether a result of this size is allowed, and fails c if not.
func (c *Call) fits(size int64) bool {
	if size > types.MaxTextBytes {
		c.fail(sqlerr.New(sqlerr.DataTooLong, "the result of %s is longer than %d bytes", c.what, types.MaxTextBytes))
	}
	return size <= types.MaxTextBytes
}

func boolInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
