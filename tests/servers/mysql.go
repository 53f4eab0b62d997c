package servers

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	_ "github.com/go-sql-driver/mysql" // registers the driver
)

// MySQL starts an empty server that syncs nothing, and returns connections to it as root.
func MySQL(t Owner) *sql.DB {
	t.Helper()
	return startMySQL(t, "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF")
}

// DurableMySQL is MySQL with every commit synced to disk.
func DurableMySQL(t Owner) *sql.DB {
	t.Helper()
	return startMySQL(t, "--innodb-flush-log-at-trx-commit=1")
}

func startMySQL(t Owner, durability ...string) *sql.DB {
	t.Helper()
	program, dir, port := Program(t, "mysqld"), t.TempDir(), FreePort(t)
	flags := append([]string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data")}, durability...)
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	if out, err := exec.Command(program, append(flags, "--initialize-insecure")...).CombinedOutput(); err != nil {
		t.Fatalf("initialising MySQL: %v\n%s", err, out)
	}
	server := Start(t, exec.Command(program, append(flags, "--bind-address=127.0.0.1", fmt.Sprint("--port=", port),
		"--socket=mysql.sock", "--mysqlx=0", "--skip-log-bin", "--performance-schema=OFF")...))
	db, err := sql.Open("mysql", "root@tcp("+loopback(port)+")/")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	server.Await(t, db.Ping)
	return db
}
