package fe_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/servers"
)

func TestCommandLineClients(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"mysql", "mariadb"} {
		t.Run(name, func(t *testing.T) {
			program := servers.Program(t, name)
			c := start(t, "bi", "etl")
			host, port, _ := net.SplitHostPort(c.mysql)
			says := func(script, want string, args ...string) {
				t.Helper()
				cmd := exec.CommandContext(t.Context(), program,
					append([]string{"--no-defaults", "-h", host, "-P", port, "-uadmin", "-p" + password, "-N"}, args...)...)
				cmd.Stdin = strings.NewReader(script)
				if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
					t.Errorf("%s %q\n got %s\nwant %s", script, args, out, want)
				}
			}
			const where = "SELECT database(), current_compute_group();"
			says(where, "NULL\tbi\n")
			says(where, "d\tetl\n", "-D", "d@etl")
			says(where, "NULL\tetl\n", "-D", "@etl")
			says("USE d;\nUSE @etl;\n"+where, "d\tetl\n")
			const commands = "--loose-commands" // in a script, mysql 9 otherwise sends its own commands to the server
			says("USE @etl\nUSE d\n"+where, "d\tetl\n", commands)
			says("USE d@etl;\n"+where, "d\tetl\n")
			says("USE internal.d@etl;\n"+where, "d\tetl\n")
			says("USE @nope;", "the live groups are: bi, etl")
			says("USE @etl;\nINSERT INTO d.t VALUES (1, 'é😀'), (2, NULL);\nUSE @bi;\nSELECT * FROM d.t ORDER BY k;", "1\té😀\n2\tNULL\n")
			says("SELEC 1;\nSELECT 40 + 2;", "42\n", "--force")
			says("DELIMITER //\nSELECT 1; SELECT 2 + 5//", "1\n7\n")
			says("SELECT @@sql_select_limit;", "1000\n", "--safe-updates")
			for _, method := range []string{"caching_sha2_password", "sha256_password"} {
				says("SELECT 40 + 2;", "42\n", "--default-auth="+method)
			}
			says("status", "Threads: ", commands)
			says("status\nSELECT 40 + 2;", "\n42\n", commands)
			says("status", "utf8mb4", commands)

			for _, args := range [][]string{{"-pwrong"}, {"-unobody"}, {"--password="}, {"-pwrong", "-D", "nope@nope"}} {
				says(where, "ERROR 1045 (28000)", args...)
			}
			says(where, "Character set 'gbk' is not supported", "--default-character-set=gbk")
			says(where, "ERROR 1049 (42000)", "-D", "nope")
		})
	}
}
