package rpc

import (
	"reflect"
	"testing"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/plan"
)

// A type behind any other interface would be described only to the first decoder that meets it.
func TestThePreambleHasEveryType(t *testing.T) {
	seen := map[reflect.Type]bool{reflect.TypeFor[plan.Node](): true}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if seen[typ] {
			return
		}
		switch seen[typ] = true; typ.Kind() {
		case reflect.Interface:
			t.Errorf("a message can hold a %v", typ)
		case reflect.Map:
			visit(typ.Key())
			visit(typ.Elem())
		case reflect.Pointer, reflect.Slice, reflect.Array:
			visit(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() {
					visit(field.Type)
				}
			}
		}
	}
	visit(reflect.TypeFor[envelope]())
	for _, kind := range plan.Kinds() {
		visit(reflect.TypeOf(kind))
	}
}

func TestAnyDecoderReadsAnyEncodersMessage(t *testing.T) {
	sent := envelope{Request: &request{Query: &api.QueryRequest{Plan: &plan.Limit{Input: &plan.Join{Left: &plan.Scan{Table: 7}, Right: &plan.Values{}}}}}}
	for round := range 4 {
		m := must(encode(markRequest, sent))
		for idle := decodersOf(m.DataHeader); round%2 == 1 && len(idle) > 0; {
			<-idle
		}
		if got, err := decode(markRequest, m); err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("round %d: %+v, %v", round, got, err)
		}
	}
}
