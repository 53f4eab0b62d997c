package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

// TestMain hides the developer's own AWS settings, and points the default
// endpoint at a closed loopback port.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) store.Bucket {
	t.Helper()
	b, err := store.Open(t.Context(), url)
	must(t, err)
	return b
}

func list(t *testing.T, b store.Bucket) (names []string) {
	t.Helper()
	for o, err := range b.List(t.Context(), "") {
		must(t, err)
		names = append(names, o.Name)
	}
	return names
}

const secret = "hush9hush"

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), secret) {
		t.Errorf("got error %v, want one with %q and no secret", err, text)
	}
}

func TestMemory(t *testing.T) {
	storetest.Contract(t, store.NewMetered(storetest.NewFaulty(storetest.NewMemory())))
}

func TestBadURLs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for url, want := range map[string]string{
		"":                                   "unknown kind",
		"/some/dir":                          "file:///dir",
		"gs://bucket":                        "unknown kind",
		"file://relative/dir":                "three slashes",
		"file:relative":                      "malformed",
		"file:///dir?sync=no":                "no parameters",
		"file://" + file:                     "not a directory",
		"s3://":                              "cannot be empty",
		"s3://Bucket":                        "invalid characters",
		"s3://bucket/a/../b":                 "prefix",
		"s3://bucket?regoin=r":               `unknown URL parameter "regoin"`,
		"s3://bucket?secret_key=" + secret:   `unknown URL parameter "secret_key"`,
		"s3://bucket?region=a&region=b":      "exactly one value",
		"s3://bucket?endpoint=":              "exactly one value",
		"s3://bucket?a=b;c=" + secret:        "malformed",
		"s3://bucket?credentials=" + secret:  "can only be iam",
		"s3://bucket?endpoint=127.0.0.1:1":   "http://host:port",
		"s3://id:" + secret + "@bucket":      "keys do not belong",
		"s3://id:" + secret + "/more@bucket": "malformed",
		"s3://id:12/" + secret + "@bucket":   "keys do not belong",

		"s3://bucket?endpoint=http://127.0.0.1:1/path":             "http://host:port",
		"s3://bucket?endpoint=http://i:" + secret + "@127.0.0.1:1": "keys do not belong",
	} {
		_, err := store.Open(t.Context(), url)
		wantError(t, err, want)
	}
}

func TestMetered(t *testing.T) {
	ctx, m := t.Context(), store.NewMetered(storetest.NewMemory())
	must(t, m.Put(ctx, "a", make([]byte, 10)))
	_, err := m.Get(ctx, "a")
	must(t, err)
	must(t, m.ReadAt(ctx, "a", make([]byte, 3), 1))
	wantError(t, m.ReadAt(ctx, "b", make([]byte, 3), 1), "no such object")
	list(t, m)
	must(t, m.Delete(ctx, "a"))
	want := store.Stats{store.OpPut: {1, 10}, store.OpGet: {1, 10}, store.OpReadAt: {2, 3}, store.OpDelete: {1, 0}, store.OpList: {1, 0}}
	if got := m.Stats(); got != want || got.Total() != (store.Traffic{Requests: 6, Bytes: 23}) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFaults(t *testing.T) {
	for fault, want := range map[storetest.Fault][2]int{
		storetest.FailBefore: {0, 0}, storetest.FailAfter: {1, 1}, storetest.ActLate: {0, 1},
	} {
		inner := storetest.NewMemory()
		f := storetest.NewFaulty(inner)
		f.SetRule(func(store.Op, string) storetest.Fault { return fault })
		if err := f.Put(t.Context(), "a", nil); !errors.Is(err, storetest.ErrInjected) {
			t.Errorf("fault %d: got %v", fault, err)
		}
		before := len(list(t, inner))
		must(t, f.Settle(t.Context()))
		if got := [2]int{before, len(list(t, inner))}; got != want {
			t.Errorf("fault %d: %v objects before and after Settle, want %v", fault, got, want)
		}
	}
}
