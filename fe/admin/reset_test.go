package admin

import "testing"

func TestReset(t *testing.T) {
	w, file := open(t)
	if _, err := Reset(t.Context(), w, "new"); err == nil {
		t.Error("an account was reset before it existed")
	}
	old := must(Ensure(t.Context(), w, "", file)).Password
	id := w.Latest().Account(User).ID
	password := must(Reset(t.Context(), w, ""))
	if a := must(w.Snapshot(t.Context())).Account(User); len(password) < 20 || !a.Check(password) || a.Check(old) || a.ID != id {
		t.Errorf("after a reset the account is %+v", a)
	}
	if login := must(Ensure(t.Context(), w, "", file)); login != (Login{}) {
		t.Errorf("the next start still offers the old file: %+v", login)
	}
}
