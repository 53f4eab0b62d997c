package partition

import (
	"fmt"
	"hash/crc32"
	"slices"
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

// Named returns the partitions that a user names, each once, in order and as the table spells them.
// Case is ignored only if no name matches exactly, since automatic names may differ in nothing else.
func Named(scheme *types.Partitioning, names []string) (spelled, unknown []string) {
	if len(names) == 0 {
		return nil, nil
	}
	exact, folded := namesOf(scheme.Partitions), map[string]string{}
	for _, p := range scheme.Partitions {
		folded[strings.ToLower(p.Name)] = p.Name
	}
	for _, name := range names {
		switch found, ok := folded[strings.ToLower(name)]; {
		case exact[name]:
			spelled = append(spelled, name)
		case ok:
			spelled = append(spelled, found)
		default:
			unknown = append(unknown, name)
		}
	}
	slices.Sort(spelled)
	return slices.Compact(spelled), unknown
}
