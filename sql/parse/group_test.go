package parse_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestGroupStatements(t *testing.T) {
	properties := map[string]string{"a": "1", "b": ""}
	for text, want := range map[string]ast.Statement{
		"create compute group g": &ast.CreateGroup{Name: "g"},
		`create compute group if not exists 'g' properties ("a"="1", 'b'='')`: &ast.CreateGroup{Name: "g", IfNotExists: true, Properties: properties},
		"drop compute group if exists `G`":                                    &ast.DropGroup{Name: "G", IfExists: true},
		`alter compute group g set ("a"="1", "b"="")`:                         &ast.AlterGroup{Name: "g", Properties: properties},
		`alter compute group g set properties ("a"="1", "b"="")`:              &ast.AlterGroup{Name: "g", Properties: properties},
		"alter compute group g suspend":                                       &ast.SuspendGroup{Name: "g"},
		"alter compute group g resume":                                        &ast.SuspendGroup{Name: "g", Resume: true},
		"alter compute group g switch to back":                                &ast.SwitchGroup{Name: "g", To: "back"},
		"alter compute group g switch back":                                   &ast.SwitchGroup{Name: "g"},
		"alter system failover zone 'eu-1a'":                                  &ast.FailoverZone{Zone: "eu-1a"},
		"alter system recover zone a":                                         &ast.FailoverZone{Zone: "a", Recover: true},
		"alter system finalize upgrade":                                       &ast.FinalizeUpgrade{},
		"show frontends":                                                      &ast.Show{Listing: ast.ShowFrontends},
	} {
		for _, text := range []string{text, strings.Replace(text, "compute group", "CLUSTER", 1)} {
			if got, _, err := parse.Statement(text); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, %v", text, got, err)
			}
		}
	}
}

func TestRefusedGroupStatements(t *testing.T) {
	for _, c := range []struct {
		text  string
		code  sqlerr.Code
		words string
	}{
		{"alter compute group g", sqlerr.Syntax, "SET, SUSPEND, RESUME or SWITCH"},
		{"alter compute group g switch h", sqlerr.Syntax, "TO or BACK"},
		{"alter compute group g switch to ''", sqlerr.WrongArguments, "cannot be empty"},
		{"alter system failover zone ''", sqlerr.WrongArguments, "cannot be empty"},
		{"create compute g", sqlerr.Syntax, "GROUP"},
		{"alter system add backend 'h:9050'", sqlerr.NotSupported, "cistern be --group"},
		{"alter system dropp backend 'h:9050'", sqlerr.NotSupported, "SIGTERM"},
		{"alter system decommission backend 'h:9050'", sqlerr.NotSupported, "DECOMMISSION BACKEND"},
		{"alter system add follower 'h:9010'", sqlerr.NotSupported, "cistern fe"},
		{"alter system rename compute group a b", sqlerr.NotSupported, "SWITCH TO"},
	} {
		if _, _, err := parse.Statement(c.text); sqlerr.CodeOf(err) != c.code || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%s: %v", c.text, err)
		}
	}
}
