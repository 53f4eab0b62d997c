package segment

import (
	"bytes"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// appendPage writes a page whose body has been compressed from rawSize bytes,
// and returns the size that it would have had uncompressed.
func appendPage(out *bytes.Buffer, header format.PageHeader, body []byte, rawSize int) (int64, error) {
	header.UncompressedPageSize, header.CompressedPageSize = int32(rawSize), int32(len(body))
	header.CRC = int32(crc32.ChecksumIEEE(body))
	start := out.Len()
	err := thrift.NewEncoder(compact.NewWriter(out)).Encode(&header)
	size := out.Len() - start + rawSize
	out.Write(body)
	return int64(size), err
}

// deflate returns src in Snappy's block format, in dst's memory if that is enough.
// parquet-go's codec searches harder for matches, at about half the speed.
func deflate(dst, src []byte) []byte {
	return s2.EncodeSnappy(resize(dst, s2.MaxEncodedLen(len(src))), src)
}

// pageBody checks the page that fills src, and returns its body as stored.
// No checksum covers a page's header, so all else is taken from the footer.
func pageBody(src []byte) ([]byte, error) {
	var header format.PageHeader
	reader := compact.NewReaderFromBytes(src)
	if err := thrift.NewDecoder(reader).Decode(&header); err != nil {
		return nil, damaged("page header: %w", err)
	}
	body := src[reader.BytesRead():]
	if len(body) != int(header.CompressedPageSize) || crc32.ChecksumIEEE(body) != uint32(header.CRC) {
		return nil, damaged("a page fails its checksum")
	}
	return body, nil
}

// resize returns n elements with stale content, in s's memory if that is enough.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
