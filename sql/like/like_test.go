package like

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	tokens := [][2]string{{"a", "a"}, {"b", "b"}, {"日", "日"}, {"%", ".*"}, {"%", ".*"}, {"_", "."}, {`\%`, "%"}, {`\\`, `\\`}, {`\a`, "a"}}
	letters := []string{"a", "a", "b", "日", "%", `\`}
	for range 5000 {
		var pattern, expression string
		for range r.IntN(7) {
			token := tokens[r.IntN(len(tokens))]
			pattern, expression = pattern+token[0], expression+token[1]
		}
		p, want := Compile([]byte(pattern), []byte(`\`)), regexp.MustCompile("^"+expression+"$")
		for range 30 {
			var text []byte
			for range r.IntN(8) {
				text = append(text, letters[r.IntN(len(letters))]...)
			}
			got := p.Match(text)
			if got != want.Match(text) || got && (!bytes.HasPrefix(text, p.Prefix()) || !bytes.Contains(text, p.Needle())) {
				t.Fatalf("%q LIKE %q is %v, with prefix %q and needle %q", text, pattern, got, p.Prefix(), p.Needle())
			}
		}
	}
}
