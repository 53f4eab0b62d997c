package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	openTimeout  = 15 * time.Second
	dialTimeout  = 5 * time.Second
	stallTimeout = 30 * time.Second // with no byte moving either way
	attempts     = 5
)

var errKeysInURL = errors.New("keys do not belong in the URL: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")

type s3Config struct {
	bucket, prefix string // prefix is "" or ends in '/'
	endpoint       *url.URL
	region         string
	iam            bool
	stall          time.Duration
}

func parseS3(u *url.URL) (s3Config, error) {
	c := s3Config{bucket: u.Host, stall: stallTimeout}
	// A slash in a pasted secret moves the '@' into the path.
	if u.User != nil || strings.Contains(u.Host, ":") && strings.Contains(u.Path, "@") {
		return c, errKeysInURL
	}
	if err := s3utils.CheckValidBucketNameStrict(c.bucket); err != nil {
		return c, fmt.Errorf("%w: want s3://bucket/prefix?endpoint=http://host:port", err)
	}
	if prefix := strings.Trim(u.Path, "/"); prefix != "" {
		if err := CheckName(prefix); err != nil {
			return c, fmt.Errorf("the URL's prefix: %w", err)
		}
		c.prefix = prefix + "/"
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return c, errors.New("malformed URL parameters: want name=value, joined by &")
	}
	for name, values := range query {
		switch {
		case name != "endpoint" && name != "region" && name != "credentials":
			return c, fmt.Errorf("unknown URL parameter %q: want endpoint, region or credentials", name)
		case len(values) != 1 || values[0] == "":
			return c, fmt.Errorf("the URL parameter %s needs exactly one value", name)
		}
	}
	c.iam = query.Has("credentials")
	if c.iam && query.Get("credentials") != "iam" {
		return c, errors.New("the URL parameter credentials can only be iam")
	}
	c.region = cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	e, err := url.Parse(cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err == nil && e.User != nil {
		return c, errKeysInURL
	}
	if err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Host == "" || strings.Trim(e.Path, "/") != "" || e.RawQuery != "" {
		return c, errors.New("the endpoint must be http://host:port or https://host:port")
	}
	c.endpoint = e
	return c, nil
}

// keys returns the credentials, or nil if there are none: a server may want none.
func (c s3Config) keys() (*credentials.Credentials, error) {
	if c.iam {
		return credentials.NewIAM(""), nil
	}
	keys := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	v, err := keys.GetWithContext(nil)
	switch {
	case err != nil || v.AccessKeyID == "" && v.SecretAccessKey == "":
		return nil, nil // the library's error could quote a line of the file
	case v.AccessKeyID == "" || v.SecretAccessKey == "":
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	return keys, nil
}

func openS3(ctx context.Context, c s3Config) (Bucket, error) {
	b, err := connect(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("store: open bucket %s at %s: %w", c.bucket, c.endpoint.Host, err)
	}
	return b, nil
}

func connect(ctx context.Context, c s3Config) (*s3Bucket, error) {
	keys, err := c.keys()
	if err != nil {
		return nil, err
	}
	secure := c.endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 256 // above the cache's parallel fetches
	transport.IdleConnTimeout = c.stall / 2
	transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return stallConn{conn, c.stall}, nil
	}
	client, err := minio.NewCore(c.endpoint.Host, &minio.Options{
		Creds: keys, Secure: secure, Region: c.region, Transport: tollTransport{transport, c.stall}, MaxRetries: attempts,
	})
	if err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	exists, err := client.BucketExists(limited, c.bucket)
	if err == nil && !exists {
		if err = client.MakeBucket(limited, c.bucket, minio.MakeBucketOptions{Region: c.region}); err != nil {
			// Nodes that start together race to create it.
			if exists, _ = client.BucketExists(limited, c.bucket); exists {
				err = nil
			}
		}
	}
	switch denied := minio.ToErrorResponse(err).StatusCode == 403; {
	case err == nil:
		return &s3Bucket{client: client, bucket: c.bucket, prefix: c.prefix}, nil
	case limited.Err() != nil && ctx.Err() == nil:
		return nil, fmt.Errorf("no answer in %v", openTimeout)
	case denied && keys == nil:
		return nil, fmt.Errorf("no keys were found in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or the AWS credentials file: %w", err)
	case denied:
		return nil, fmt.Errorf("the server refused the keys: %w", err)
	}
	return nil, err
}

// stallConn fails when no byte has moved for a while. A limit on the whole
// request would have to guess the bandwidth.
type stallConn struct {
	net.Conn
	limit time.Duration
}

func (c stallConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit)) // fails only if Read will
	return c.Conn.Read(p)
}

func (c stallConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}
