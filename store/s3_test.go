package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/servers"
)

// fakeS3 serves gofakes3 behind front, and returns a store's URL.
func fakeS3(t *testing.T, front func(w http.ResponseWriter, r *http.Request, s3 http.Handler)) string {
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	s3 := gofakes3.New(s3mem.New()).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { front(w, r, s3) }))
	t.Cleanup(server.Close)
	return "s3://bucket/some/prefix?endpoint=" + server.URL
}

func TestFakeS3(t *testing.T) {
	b := open(t, fakeS3(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) { s3.ServeHTTP(w, r) }))
	storetest.Contract(t, limitedTo(b, 1e6, 1e9)) // SeaweedFS has it without limits
}

func TestSeaweedFS(t *testing.T) {
	storeURL, env := servers.S3(t)
	servers.Setenv(t, env)
	b := open(t, storeURL)
	storetest.Contract(t, b)

	t.Run("prefixes are apart", func(t *testing.T) {
		if names := list(t, open(t, strings.Replace(storeURL, "/warehouse", "/ware/", 1))); len(names) > 0 {
			t.Errorf("listed %q", names)
		}
	})
	t.Run("nodes race to create the bucket", func(t *testing.T) {
		var group errgroup.Group
		for range 6 {
			group.Go(func() error {
				_, err := store.Open(t.Context(), strings.Replace(storeURL, "cistern/warehouse", "fresh", 1))
				return err
			})
		}
		must(t, group.Wait())
	})
	t.Run("wrong keys", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
		_, err := store.Open(t.Context(), storeURL)
		wantError(t, err, "refused the keys")
		t.Setenv("AWS_ACCESS_KEY_ID", "")
		_, err = store.Open(t.Context(), storeURL)
		wantError(t, err, "set both")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "")
		_, err = store.Open(t.Context(), storeURL)
		wantError(t, err, "no keys were found")
	})
	t.Run("keys in a file", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "credentials")
		must(t, os.WriteFile(file, fmt.Appendf(nil, "[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n",
			os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")), 0o600))
		servers.Setenv(t, []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SHARED_CREDENTIALS_FILE=" + file})
		must(t, open(t, storeURL).Put(t.Context(), "from-file", []byte("x")))
	})
	t.Run("an upload damaged on its way is refused", func(t *testing.T) {
		u, err := url.Parse(storeURL)
		must(t, err)
		target, err := url.Parse(u.Query().Get("endpoint"))
		must(t, err)
		forward := httputil.NewSingleHostReverseProxy(target)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); len(body) > 0 {
				body[0] ^= 1
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
			forward.ServeHTTP(w, r)
		}))
		defer proxy.Close()
		err = open(t, strings.Replace(storeURL, target.String(), proxy.URL, 1)).Put(t.Context(), "damaged", storetest.Bytes(1, 5000))
		if minio.ToErrorResponse(errors.Unwrap(err)).StatusCode != http.StatusBadRequest || slices.Contains(list(t, b), "damaged") {
			t.Errorf("want the server's refusal and no object; error: %v", err)
		}
	})
}

func TestUnreachableServer(t *testing.T) {
	addr := fmt.Sprintf("127.0.0.1:%d", servers.FreePort(t))
	_, err := store.Open(t.Context(), "s3://bucket?region=r&endpoint=http://"+addr)
	wantError(t, err, "bucket at "+addr)
	wantError(t, err, "connection refused")
}

func TestSilentServer(t *testing.T) {
	silent := fakeS3(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	_, err := store.OpenImpatient(t.Context(), silent+"&region=r", 20*time.Millisecond)
	wantError(t, err, "timeout")
}

func TestUnreliableServer(t *testing.T) {
	data := storetest.Bytes(1, 100_000)
	var trouble atomic.Value // what the next request meets
	trouble.Store("")
	storeURL := fakeS3(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		switch kind := trouble.Swap(""); kind {
		case "busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "no ranges":
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			_, _ = w.Write(data)
		case "cut", "stall":
			reply := httptest.NewRecorder()
			s3.ServeHTTP(reply, r)
			for name, values := range reply.Header() {
				w.Header().Set(name, values[0])
			}
			_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
			if kind == "stall" {
				<-r.Context().Done()
			}
		default:
			s3.ServeHTTP(w, r)
		}
	})
	b, err := store.OpenImpatient(t.Context(), storeURL, 500*time.Millisecond)
	must(t, err)
	trouble.Store("busy")
	must(t, b.Put(t.Context(), "a", data))
	for _, kind := range []string{"busy", "cut", "stall"} {
		trouble.Store(kind)
		p := make([]byte, 90_000)
		must(t, b.ReadAt(t.Context(), "a", p, 7))
		if !bytes.Equal(p, data[7:90_007]) {
			t.Errorf("%s: wrong bytes", kind)
		}
	}
	trouble.Store("no ranges")
	wantError(t, b.ReadAt(t.Context(), "a", make([]byte, 10), 7), "ignored the Range header")
}
