package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/ingest"
	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Uploader is Rows whose client can send a file.
type Uploader interface {
	// Upload asks for a file, which must be closed before the statement ends.
	Upload(name string) (io.ReadCloser, error)
}

func (st *statement) loadData(s *ast.LoadData) error {
	client, ok := st.rows.(Uploader)
	if !ok {
		return sqlerr.New(sqlerr.NotPreparable, "LOAD DATA is not supported in the prepared statement protocol")
	}
	st.transactional = true
	database, err := st.writable(s.Table.Database)
	if err != nil {
		return err
	}
	table, err := st.Table(database, s.Table.Name)
	if err != nil {
		return err
	}
	if table.View != nil {
		return sqlerr.New(sqlerr.NotInsertable, "'%s.%s' is a view, and only a table takes a load", database, table.Name)
	}
	st.noteWrite(table.ID)
	request := &api.LoadRequest{Seq: st.state.Seq, Table: table.ID, User: st.User}
	if request.Options, err = st.loadOptions(s, table); err != nil {
		return err
	}
	timeout, setting := st.variables.InsertTimeout(), "insert_timeout"
	if text, ok := s.Properties["timeout"]; ok {
		seconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return sqlerr.New(sqlerr.WrongArguments, "The property timeout must be a number of seconds")
		}
		timeout, setting = time.Duration(seconds)*time.Second, "timeout"
	}
	defer st.limit(timeout, setting)()
	file, err := client.Upload(s.File)
	if err != nil {
		return err
	}
	defer file.Close()
	var result api.LoadResult
	body := route.Keep(file)
	err = st.writeOnNode(route.LoadKey(st.state.TableByID(table.ID), -1), func(t route.Target, txn api.Txn) (err error) {
		request.Txn = txn
		result, err = t.Node.Load(st.ctx, request, body)
		return err
	})
	if errors.Is(err, api.ErrOutcomeUnknown) {
		return fmt.Errorf("%w; look for its rows before you repeat it", err)
	} else if err != nil {
		return err
	}
	for line := range strings.Lines(result.ErrorLog) {
		st.raise(warning, sqlerr.BadValue, strings.TrimSpace(line))
	}
	st.affected = result.Loaded
	return nil
}

// loadProperties mean what the Stream Load headers of their names do.
var loadProperties = []string{
	"compress_type", "empty_field_as_null", "enclose", "escape", "max_filter_ratio", "partial_columns",
	"partial_update_new_key_behavior", "strict_mode", "timeout", "timezone", "trim_double_quotes",
}

func (st *statement) loadOptions(s *ast.LoadData, table *bind.Table) (o ingest.Options, err error) {
	header := http.Header{}
	if s.Ignore {
		if table.Schema.Keyed() {
			return o, sqlerr.Unsupported("LOAD DATA ... IGNORE into a table with a key, where a load replaces rows,")
		}
		header.Set("strict_mode", "false")
	}
	for name, value := range s.Properties {
		if header.Set(name, value); !slices.Contains(loadProperties, name) && name != "exec_mem_limit" { // which only tunes
			return o, sqlerr.New(sqlerr.WrongArguments, "Unknown property '%.100s'; LOAD DATA has %s", name, strings.Join(loadProperties, ", "))
		}
	}
	if o, err = ingest.ParseOptions(header); err != nil {
		return o, err
	}
	o.TimeZone = cmp.Or(o.TimeZone, st.variables.Zone().String())
	o.SkipLines, o.Partitions = int(min(s.SkipLines, math.MaxInt32)), s.Partitions
	if o.Dialect, err = loadDialect(s, o.Dialect); err != nil {
		return o, err
	}
	o.NumberZeros = !bind.KeepsZero(st)
	o.Variables = map[ast.Variable]*plan.Expr{}
	for _, v := range s.Variables {
		if o.Variables[*v], err = st.Variable(v); err != nil {
			return o, err
		}
	}
	return o, loadColumns(&o.Spec, s, &table.Schema)
}

// loadDialect adds a statement's punctuation to what its properties say.
func loadDialect(s *ast.LoadData, d csv.Dialect) (csv.Dialect, error) {
	if len(s.Enclose) > 1 || len(s.Escape) > 1 || s.Separator == "" || s.Delimiter == "" {
		return d, sqlerr.New(sqlerr.WrongTerminators, "Field separator argument is not what is expected: "+
			"ENCLOSED BY and ESCAPED BY take at most one byte, and TERMINATED BY at least one")
	}
	first := func(text string) byte { return (text + "\x00")[0] }
	d.Separator, d.Delimiter, d.MySQL = s.Separator, s.Delimiter, true
	d.Enclose, d.Escape = cmp.Or(d.Enclose, first(s.Enclose)), cmp.Or(d.Escape, first(s.Escape))
	if d.Escape == d.Enclose {
		d.Escape = 0
	}
	if err := d.Check(); err != nil {
		return d, sqlerr.New(sqlerr.WrongTerminators, "Field separator argument is not what is expected: %v", err)
	}
	return d, nil
}

// loadColumns lets a name be no column only if SET could read it, as Doris's users write it.
func loadColumns(spec *mapping.Spec, s *ast.LoadData, schema *types.Schema) error {
	unknown := func(name string) error {
		return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%.400s' in 'field list'", name)
	}
	spec.Fields = slices.Clone(s.Fields)
	for _, name := range spec.Fields {
		if !strings.HasPrefix(name, "@") && schema.Find(name) < 0 && len(s.Set) == 0 {
			return unknown(name)
		}
	}
	for _, c := range schema.Columns {
		if s.Fields == nil && !c.Hidden {
			spec.Fields = append(spec.Fields, c.Name)
		}
	}
	for _, a := range s.Set {
		switch at := slices.IndexFunc(spec.Fields, func(name string) bool { return strings.EqualFold(name, a.Column) }); {
		case schema.Find(a.Column) < 0:
			return unknown(a.Column)
		case a.Expr != "":
			spec.Derived = append(spec.Derived, mapping.Derived{Name: a.Column, Expr: a.Expr})
		case at >= 0: // DEFAULT
			spec.Fields[at] = ""
		}
	}
	return nil
}
