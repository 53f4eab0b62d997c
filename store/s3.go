package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
)

type s3Bucket struct {
	client         *minio.Core
	bucket, prefix string
}

// Put sends one request, good for 5 GB: a multipart upload would leave parts
// behind after a crash. Content-MD5 guards the body. A CRC-32C header would be
// cheaper, but SeaweedFS accepts a body that does not match it.
func (b *s3Bucket) Put(ctx context.Context, name string, data []byte) error {
	return call(ctx, OpPut, name, func() error {
		body := &loan{data: data}
		defer body.end()
		size, sum := int64(len(data)), md5.Sum(data)
		_, err := b.client.PutObject(ctx, b.bucket, b.prefix+name, io.NewSectionReader(body, 0, size), size,
			base64.StdEncoding.EncodeToString(sum[:]), "", minio.PutObjectOptions{DisableContentSha256: true})
		return err
	})
}

// loan lends a buffer to net/http, which may go on reading the body of a
// request that has failed.
type loan struct {
	mu   sync.Mutex
	data []byte
}

func (l *loan) ReadAt(p []byte, off int64) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.NewReader(l.data).ReadAt(p, off)
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.data = nil
}

// download fills the buffer that into returns for the reply. The library
// retries until a reply begins; this retries one that breaks off.
func (b *s3Bucket) download(ctx context.Context, name string, opts minio.GetObjectOptions, into func(size int64, contentRange string) ([]byte, error)) error {
	for attempt := 1; ; attempt++ {
		body, info, header, err := b.client.GetObject(ctx, b.bucket, b.prefix+name, opts)
		switch reply := minio.ToErrorResponse(err); {
		case reply.Code == minio.NoSuchKey:
			return ErrNotFound
		case reply.StatusCode == 416:
			return ErrRange
		case err != nil:
			return err
		}
		p, err := into(info.Size, header.Get("Content-Range"))
		if err != nil {
			_ = body.Close()
			return err
		}
		_, err = io.ReadFull(body, p)
		_ = body.Close()
		if err == nil || ctx.Err() != nil || attempt == attempts {
			return err
		}
	}
}

func (b *s3Bucket) Get(ctx context.Context, name string) ([]byte, error) {
	var data []byte
	err := call(ctx, OpGet, name, func() error {
		return b.download(ctx, name, minio.GetObjectOptions{}, func(size int64, _ string) ([]byte, error) {
			if size < 0 {
				return nil, errors.New("the server sent no Content-Length")
			}
			data = make([]byte, size)
			return data, nil
		})
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (b *s3Bucket) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	return call(ctx, OpReadAt, name, func() error {
		n := int64(len(p))
		if n == 0 {
			return nil
		}
		if off < 0 || off > math.MaxInt64-n {
			return ErrRange
		}
		var opts minio.GetObjectOptions
		if err := opts.SetRange(off, off+n-1); err != nil {
			return err
		}
		return b.download(ctx, name, opts, func(size int64, contentRange string) ([]byte, error) {
			switch {
			case size >= 0 && size < n:
				return nil, ErrRange
			case off > 0 && !strings.HasPrefix(contentRange, fmt.Sprintf("bytes %d-", off)):
				return nil, errors.New("the server ignored the Range header")
			}
			return p, nil
		})
	})
}

func (b *s3Bucket) Delete(ctx context.Context, name string) error {
	return call(ctx, OpDelete, name, func() error {
		err := b.client.RemoveObject(ctx, b.bucket, b.prefix+name, minio.RemoveObjectOptions{})
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			return nil
		}
		return err
	})
}

func (b *s3Bucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return listing(ctx, prefix, func(visit func(Object) bool) error {
		for o := range b.client.ListObjectsIter(ctx, b.bucket, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}) {
			if o.Err != nil {
				return o.Err
			}
			// Consoles add folder markers, which are not objects of ours.
			name := strings.TrimPrefix(o.Key, b.prefix)
			if CheckName(name) == nil && !visit(Object{name, o.Size}) {
				break
			}
		}
		return nil
	})
}
