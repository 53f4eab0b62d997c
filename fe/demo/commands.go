package demo

import (
	"fmt"
	"net"
	"strings"
)

// Commands returns shell lines to try. They never show the password: they read
// it from its file or, where there is none, ask for it.
func Commands(to Target) string {
	host, port, _ := net.SplitHostPort(to.MySQL)
	mysql, curl := fmt.Sprintf("mysql -h %s -P %s --protocol=tcp -u admin", host, port), "curl -sS -u admin"
	if to.Login.File == "" {
		mysql += " -p"
	} else {
		password := `"$(cat ` + shellQuote(to.Login.File) + `)"`
		mysql, curl = "MYSQL_PWD="+password+" "+mysql, curl+":"+password
	}
	return fmt.Sprintf(`
Query the sample data:
  %[1]s -D demo@%[3]s -e 'SELECT city, COUNT(*) AS sales, SUM(quantity * price) AS revenue FROM sales GROUP BY city ORDER BY revenue DESC'

Load two more rows:
  printf '2026-01-01,Oslo,pump,1,159.00\n2026-01-01,Oslo,hose,2,24.00\n' | %[2]s -H compute_group:%[4]s -H column_separator:, -T - %[5]s
`, mysql, curl, to.Groups[len(to.Groups)-1], to.Groups[0], shellQuote(to.loadURL()))
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
