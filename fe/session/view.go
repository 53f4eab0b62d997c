package session

import (
	"errors"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func (st *statement) createView(c *ast.CreateView) error {
	database, err := st.writable(c.View.Database)
	if err != nil {
		return err
	}
	name := catalog.Name{Database: database, Name: c.View.Name}
	// Readers will have only the text, so that is what is checked.
	query, _, err := parse.Statement(c.Text)
	if err != nil {
		return err
	}
	if err := bind.CreateView(newView{definitions{st}, name}, c, query.(*ast.Select)); err != nil {
		return err
	}
	view := catalog.View{Database: st.database, Text: c.Text, Comment: c.Comment, Definer: st.User, DefinerID: st.AccountID}
	for _, column := range c.Columns {
		view.Columns = append(view.Columns, catalog.ViewColumn(column))
	}
	err = st.commit(catalog.Change{CreateView: &catalog.CreateView{
		Name: name, View: view, Replace: c.IfExists == ast.Replace || c.IfExists == ast.Alter, Existing: c.IfExists == ast.Alter,
	}})
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		return sqlerr.New(sqlerr.UnknownTable, "Table '%s' doesn't exist", name)
	case errors.Is(err, catalog.ErrNotView):
		return notView(name)
	}
	return st.created(name, c.IfExists == ast.Keep, err)
}

// newView is the scope of a view's query while the view is being defined.
type newView struct {
	definitions
	name catalog.Name
}

func (s newView) Table(database, name string) (*bind.Table, error) {
	t, err := s.definitions.Table(database, name)
	if err == nil && t.View != nil && s.name == (catalog.Name{Database: database, Name: name}) {
		return nil, sqlerr.New(sqlerr.ViewRecursion, "'%s' contains view recursion", s.name)
	}
	return t, err
}

func (newView) Variable(*ast.Variable) (*plan.Expr, error) {
	return nil, sqlerr.New(sqlerr.ViewVariable, "View's SELECT contains a variable or parameter")
}

func (st *statement) viewColumns(name catalog.Name) (columns []types.Column, _ error) {
	root, err := bind.Query(described{definitions{st}}, &ast.Select{
		Items: []ast.SelectItem{{Star: &ast.TableName{}}},
		From:  &ast.Table{TableName: ast.TableName(name)},
	})
	if err != nil {
		return nil, err
	}
	for i, c := range root.Output() {
		columns = append(columns, types.Column{ID: int32(i + 1), Name: c.Name, Type: bind.ColumnType(c.Type), Nullable: true})
	}
	return columns, nil
}

func (st *statement) showCreateView(name string, view *catalog.View) error {
	definition := &ast.CreateView{View: ast.TableName{Name: name}, Comment: view.Comment, Text: view.Text}
	for _, column := range view.Columns {
		definition.Columns = append(definition.Columns, ast.ViewColumn(column))
	}
	return st.list(&ast.Show{}, system.Record(
		[2]string{"View", name}, [2]string{"Create View", bind.ShowCreateView(definition)},
		[2]string{"character_set_client", variable.Charset}, [2]string{"collation_connection", variable.Collation},
	))
}
