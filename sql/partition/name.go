package partition

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
)

// longestName leaves room for nameSet's suffix.
const longestName = 56

// listName follows Doris: each value, with all but letters and digits in hexadecimal, then its length.
func listName(columns []types.Type, row []types.Value) string {
	name := []byte("p")
	for i, v := range row {
		if v.Null {
			name = append(name, 'X')
			continue
		}
		text := convert.Format(columns[i], v)
		if strings.HasPrefix(text, "-") {
			name = append(name, '_')
		}
		for _, c := range text {
			if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' {
				name = append(name, byte(c))
			} else {
				name = strconv.AppendInt(name, int64(c), 16)
			}
		}
		name = strconv.AppendInt(name, int64(utf8.RuneCountInString(text)), 10)
	}
	if len(name) > longestName {
		return fmt.Sprintf("%s_%08x", name[:longestName-9], crc32.ChecksumIEEE(name))
	}
	return string(name)
}

type nameSet map[string]bool

func namesOf(partitions []types.Partition) nameSet {
	names := make(nameSet, len(partitions))
	for _, p := range partitions {
		names[p.Name] = true
	}
	return names
}

// take returns name, with a suffix if another partition has it.
func (s nameSet) take(name string) string {
	free := name
	for n := 2; s[free]; n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	s[free] = true
	return free
}
