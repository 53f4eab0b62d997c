package ingest

import (
	"io"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// signatures are how files that are not UTF-8 text begin, with ? for any byte.
var signatures = [...]struct{ prefix, what, fix string }{
	{"\xff\xfe", "UTF-16 or UTF-32", "save it as UTF-8"},
	{"\xfe\xff", "UTF-16", "save it as UTF-8"},
	{"\x1f\x8b", "compressed with gzip", "send compress_type: gz"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "send compress_type: zstd"},
	{"\x04\x22\x4d\x18", "compressed with LZ4", "send compress_type: lz4"},
	{"BZh?1AY&SY", "compressed with bzip2", "send compress_type: bz2"},
	{"\x78\x9c", "compressed with deflate", "send compress_type: deflate"},
	{"\xff\x06\x00\x00sNaPpY", "compressed with snappy", "send compress_type: snappy"},
	{"\xfd7zXZ\x00", "compressed with xz, which is not supported", "decompress it first"},
	{"\x89LZO", "compressed with LZO, which is not supported", "decompress it first"},
	{"PK\x03\x04", "a zip archive or a workbook", "send plain CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "save it as CSV"},
	{"PAR1\x15", "a Parquet file", "send format: parquet"},
	{"ARROW1\x00", "an Arrow file", "send format: arrow"},
	{"\xff\xff\xff\xff", "an Arrow stream", "send format: arrow"},
}

// textBody fails if a body that should be text starts like something else.
type textBody struct {
	io.Reader
	head    [10]byte
	at, end int
	started bool
	err     error // after the head
}

func (t *textBody) Read(p []byte) (int, error) {
	if !t.started {
		t.start()
	}
	switch {
	case t.at < t.end:
		n := copy(p, t.head[t.at:t.end])
		t.at += n
		return n, nil
	case t.err != nil:
		return 0, t.err
	}
	return t.Reader.Read(p)
}

func (t *textBody) start() {
	for t.started = true; t.end < len(t.head) && t.err == nil; {
		var n int
		n, t.err = t.Reader.Read(t.head[t.end:])
		t.end += n
	}
	for _, s := range signatures {
		matches := len(s.prefix) <= t.end
		for i := 0; matches && i < len(s.prefix); i++ {
			matches = s.prefix[i] == '?' || s.prefix[i] == t.head[i]
		}
		if matches {
			t.end, t.err = 0, sqlerr.New(sqlerr.BadValue, "the body is %s; %s", s.what, s.fix)
		}
	}
}
