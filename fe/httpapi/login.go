package httpapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/fe/drain"
	"github.com/cistern-db/cistern/meta/catalog"
)

var errNoCatalog = errors.New("cannot check the password: the catalog is unavailable")

// hasCredentials answers a request that has none.
func hasCredentials(w http.ResponseWriter, r *http.Request, body *upload) bool {
	_, _, ok := r.BasicAuth()
	if !ok {
		challenge(w)
		answer(w, body, http.StatusUnauthorized, envelope{
			Message: "Unauthorized", Code: http.StatusUnauthorized, Data: "this request needs a user and password, as Basic authentication",
		})
	}
	return ok
}

func challenge(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Basic realm="Cistern", charset="UTF-8"`)
}

func (h *handlers) logIn(r *http.Request) (_ *catalog.State, user string, _ error) {
	if err := context.Cause(r.Context()); errors.Is(err, drain.ErrClosed) {
		return nil, "", err
	}
	state, err := h.warehouse.Snapshot(r.Context())
	if err != nil {
		slog.Warn("cannot check a login", "error", err)
		return nil, "", errNoCatalog
	}
	user, password, _ := r.BasicAuth()
	if account := state.Account(user); !account.Check(password) || !access.Admits(account, r.RemoteAddr) {
		return nil, "", fmt.Errorf("Access denied for user '%s'", user) //nolint:staticcheck // MySQL's and Doris's words
	}
	return state, user, nil
}

// mayLoad checks the names in a request's path. Labels and transactions belong to
// a database, so without a table it asks only for LOAD on some table of that.
func mayLoad(state *catalog.State, user string, r *http.Request) error {
	rights, database := access.Of(state, user), r.PathValue("db")
	if table := r.PathValue("table"); table != "" {
		return rights.Need(catalog.MayLoad, database, table)
	}
	return rights.NeedWithin(catalog.MayLoad, database)
}

// mayEnd checks the table of a prepared load, and does not name it.
func mayEnd(state *catalog.State, user string, load *catalog.Prepared) error {
	database, table := state.DatabaseByID(load.Database), ""
	if t := state.TableByID(load.Table); t != nil {
		database, table = state.DatabaseByID(t.DatabaseID), t.Name
	}
	if database == nil || access.Of(state, user).Need(catalog.MayLoad, database.Name, table) != nil {
		return fmt.Errorf("LOAD command denied to user '%s' for the table of transaction [%d]", user, load.ID)
	}
	return nil
}
