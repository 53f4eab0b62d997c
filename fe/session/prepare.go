package session

import (
	"context"
	"strconv"

	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// maxPreparedBytes bounds the text of a session's prepared statements, all together.
const maxPreparedBytes = 2 * variable.MaxPacket

// Prepared is a statement with ? for values. It keeps no plan: each execution
// is planned for its own values and for the tables as they then are.
type Prepared struct {
	Parameters int
	// Columns are those of its result when every parameter is NULL. They are
	// nil if it has none, or if they cannot be told without the values.
	Columns []plan.Column

	text, database string
}

// preparedSet accounts for a session's prepared statements, and holds those that PREPARE named.
type preparedSet struct {
	count, bytes int
	named        map[string]*Prepared
}

// Prepare checks a statement without running it. The result counts against the
// session's limit until Release or Reset.
func (s *Session) Prepare(ctx context.Context, text string) (p *Prepared, _ error) {
	_, err := s.perform(ctx, nil, func(st *statement) (err error) {
		p, err = st.prepare(text)
		return err
	})
	return p, err
}

// Release ends a prepared statement.
func (s *Session) Release(p *Prepared) {
	s.prepared.count--
	s.prepared.bytes -= len(p.text)
}

// ExecutePrepared is Execute with a value for each parameter.
func (s *Session) ExecutePrepared(ctx context.Context, p *Prepared, values []ast.Literal, rows Rows) (Result, error) {
	return s.perform(ctx, rows, func(st *statement) error { return st.execute(p, values) })
}

func (st *statement) prepare(text string) (*Prepared, error) {
	if st.prepared.count >= variable.MaxPrepared || st.prepared.bytes+len(text) > maxPreparedBytes {
		return nil, sqlerr.New(sqlerr.TooManyPrepared,
			"Can't create more than max_prepared_stmt_count statements: a connection may have %d open, of %d MiB in all",
			variable.MaxPrepared, maxPreparedBytes>>20)
	}
	parsed, count, err := parse.Prepared(text, nil)
	if err != nil {
		return nil, err
	}
	if count == 0 || bindsNow(parsed) { // any other cannot be judged without its values
		if err := st.authorize(parsed); err != nil {
			return nil, err
		}
	}
	p := &Prepared{Parameters: count, text: text, database: st.database}
	if p.Columns, err = st.columnsOf(parsed); err != nil && (count == 0 || !mayComeOfNull(err)) {
		return nil, err
	}
	st.prepared.count++
	st.prepared.bytes += len(text)
	return p, nil
}

func bindsNow(parsed ast.Statement) bool {
	switch parsed.(type) {
	case *ast.Select, *ast.Insert, *ast.Update, *ast.Delete:
		return true
	}
	return false
}

// columnsOf binds a statement that reads or writes rows. Clients learn the columns of a listing when it runs.
func (st *statement) columnsOf(parsed ast.Statement) ([]plan.Column, error) {
	switch p := parsed.(type) {
	case *ast.Select:
		root, err := bind.Query(definitions{st}, p)
		if err != nil {
			return nil, err
		}
		return root.Output(), nil
	case *ast.Insert, *ast.Update, *ast.Delete:
		_, _, err := st.bindWrite(definitions{st}, p)
		return nil, err
	case *ast.Use, *ast.Prepare, *ast.Execute, *ast.Deallocate:
		return nil, sqlerr.New(sqlerr.NotPreparable, "This command is not supported in the prepared statement protocol")
	default:
		return nil, nil
	}
}

// mayComeOfNull reports whether real values for the parameters might avoid an error.
func mayComeOfNull(err error) bool {
	switch sqlerr.CodeOf(err) {
	case sqlerr.NoDatabase, sqlerr.UnknownDatabase, sqlerr.UnknownTable, sqlerr.UnknownColumn, sqlerr.AmbiguousColumn,
		sqlerr.UnknownFunction, sqlerr.ValueCount, sqlerr.InvalidView, sqlerr.NotInsertable, sqlerr.NotUpdatable, sqlerr.NotPreparable,
		sqlerr.TableDenied, sqlerr.AccessDenied:
		return false
	default:
		return true
	}
}

func (st *statement) execute(p *Prepared, values []ast.Literal) error {
	if len(values) != p.Parameters {
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE: %d values for %d parameters", len(values), p.Parameters)
	}
	parsed, _, err := parse.Prepared(p.text, values)
	if err != nil {
		return err
	}
	st.publishText(parsed, p.text)
	if current := st.database; current != p.database { // as in MySQL, USE does not move a prepared statement
		st.database = p.database
		defer func() { st.database = current }()
	}
	return st.run(parsed)
}

func (st *statement) prepareNamed(s *ast.Prepare) error {
	text, err := bind.Constant(st, s.Text)
	if err != nil {
		return err
	}
	st.deallocate(s.Name) // even if the new one fails, as in MySQL
	p, err := st.prepare(literalOf(text).Text)
	if err != nil {
		return err
	}
	if st.prepared.named == nil {
		st.prepared.named = map[string]*Prepared{}
	}
	st.prepared.named[s.Name] = p
	return nil
}

func (st *statement) executeNamed(s *ast.Execute) error {
	p, ok := st.prepared.named[s.Name]
	if !ok {
		return unknownPrepared(s.Name, "EXECUTE")
	}
	values := make([]ast.Literal, len(s.Using))
	for i, v := range s.Using {
		value, err := st.variables.Get(v)
		if err != nil {
			return err
		}
		values[i] = literalOf(value)
	}
	return st.execute(p, values)
}

func (st *statement) deallocate(name string) (found bool) {
	p, found := st.prepared.named[name]
	if found {
		st.Release(p)
		delete(st.prepared.named, name)
	}
	return found
}

func unknownPrepared(name, verb string) error {
	return sqlerr.New(sqlerr.UnknownStatement, "Unknown prepared statement handler (%.64s) given to %s", name, verb)
}

// FloatLiteral spells a floating-point value.
func FloatLiteral(f float64) ast.Literal {
	return ast.Literal{Kind: ast.Float, Text: strconv.FormatFloat(f, 'e', -1, 64)}
}

// literalOf spells a constant.
func literalOf(e *plan.Expr) ast.Literal {
	kind := ast.String
	switch t := e.Type; {
	case e.Value.Null:
		return ast.Literal{Kind: ast.Null}
	case t.Class() == types.Approximate:
		return FloatLiteral(e.Value.Float)
	case t.IsInteger():
		kind = ast.Integer
	case t.Kind == types.Decimal:
		kind = ast.Decimal
	case t.Kind == types.Date:
		kind = ast.Date
	case t.Kind == types.DateTime:
		kind = ast.Timestamp
	case t.Kind == types.Time:
		kind = ast.Time
	case t.Binary:
		kind = ast.Bytes
	}
	return ast.Literal{Kind: kind, Text: convert.Format(e.Type, e.Value)}
}
