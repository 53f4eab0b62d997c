package parse

import (
	"encoding/hex"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
)

// bitsLiteral parses 0x1F, X'1F', 0b101 or B'101'.
func (p *parser) bitsLiteral() *ast.Literal {
	prefix := p.advance().value
	var digits string
	quoted := len(prefix) == 1
	if quoted {
		digits = p.advance().value
	} else {
		prefix, digits = prefix[1:2], prefix[2:]
	}
	value, ok := bitsOf(digits), strings.Trim(digits, "01") == ""
	if strings.EqualFold(prefix, "x") {
		if !quoted && len(digits)%2 != 0 {
			digits = "0" + digits
		}
		var err error
		value, err = hex.DecodeString(digits)
		ok = err == nil
	}
	if !ok || !quoted && digits == "" {
		p.expected("the digits of a hexadecimal or bit literal")
	}
	return &ast.Literal{Kind: ast.Bits, Text: string(value)}
}

func bitsOf(digits string) []byte {
	value := make([]byte, (len(digits)+7)/8)
	for i := range len(digits) {
		value[len(value)-1-i/8] |= digits[len(digits)-1-i] & 1 << (i % 8)
	}
	return value
}
