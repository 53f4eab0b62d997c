package variable

import (
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
)

func TestHandshakeCollations(t *testing.T) {
	// Numbers from MySQL's SHOW COLLATION; 0 and 17 are not in it.
	want := map[uint8]bool{0: true, 8: true, 17: true, 33: true, 45: true, 224: true, 255: true, 13: false, 28: false, 54: false}
	for id := range 256 {
		err := CheckHandshake(uint8(id))
		if passes, ok := want[uint8(id)]; ok && passes != (err == nil) {
			t.Errorf("collation %d: %v", id, err)
		}
	}
}

// Clients save a variable and put it back.
func TestEveryVariableTakesItsOwnValue(t *testing.T) {
	s := New("8")
	for name, d := range definitions() {
		if d.accept == nil {
			continue
		}
		v := &ast.Variable{Name: name}
		warnings, err := s.Assign([]Assignment{{v, d.initial}})
		if got, _ := s.Get(v); err != nil || len(warnings) > 0 || !got.Equal(d.initial) {
			t.Errorf("%s: %v, %q, %v", name, got, warnings, err)
		}
	}
}
