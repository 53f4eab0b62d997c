package privileges

import "testing"

func TestAClosedDefaultStillListsTheOtherGroups(t *testing.T) {
	c, admin := shop(t, "g2")
	admin.run("GRANT SELECT ON d.t TO u", "SET PROPERTY FOR u 'default_compute_group' = 'g2'", `ALTER COMPUTE GROUP g2 SET ("restricted" = "true")`)
	u := connect(t, c, "u", "d")
	u.want("SHOW COMPUTE GROUPS", "g1 FALSE  1   ")
	u.want("SELECT current_compute_group()", "NULL")
	u.fails("SELECT * FROM t", 1227, "USAGE denied")
}

func TestNoJobKeepsAnOperatorFromAGroup(t *testing.T) {
	c, admin := shop(t)
	admin.run("GRANT SELECT ON d.secret TO u", "GRANT NODE ON *.*.* TO v", "GRANT SELECT ON d.t TO u, v")
	connect(t, c, "u", "d").run("WARM UP COMPUTE GROUP g1 WITH TABLE secret AND TABLE t " + hourly)
	v := connect(t, c, "v", "")
	v.fails("ALTER COMPUTE GROUP g1 SUSPEND", 1105, "running job")
	if v.ask("SHOW WARM UP JOB WHERE `Tables` = '*, d.t'") == "" {
		t.Errorf("the jobs are %q", v.ask("SHOW WARM UP JOB"))
	}
	v.run("CANCEL WARM UP JOB WHERE id = 1", "ALTER COMPUTE GROUP g1 SUSPEND")
}
