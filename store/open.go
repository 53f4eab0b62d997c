package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/cistern-db/cistern/store/vfs"
)

const urlForms = "file:///dir or s3://bucket/prefix?endpoint=http://host:port&region=r"

// Open returns the bucket at file:///dir or at
// s3://bucket/prefix?endpoint=http://host:port&region=r, and creates it if it
// is missing. Errors never quote the URL, in case a key was pasted into it.
func Open(ctx context.Context, rawURL string) (Bucket, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Opaque != "" || u.Fragment != "" {
		return nil, errors.New("store: malformed URL: want " + urlForms)
	}
	switch u.Scheme {
	case "file":
		if u.Host != "" || u.User != nil || !filepath.IsAbs(u.Path) {
			return nil, errors.New("store: a file URL needs three slashes and an absolute path: file:///dir")
		}
		if u.RawQuery != "" {
			return nil, errors.New("store: a file URL takes no parameters")
		}
		return OpenDir(vfs.OS{}, u.Path)
	case "s3":
		config, err := parseS3(u)
		if err != nil {
			return nil, fmt.Errorf("store: %w", err)
		}
		return openS3(ctx, config)
	}
	return nil, errors.New("store: unknown kind of URL: want " + urlForms)
}
