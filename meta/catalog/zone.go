package catalog

// ZoneFailed reports whether FAILOVER ZONE has named a zone, and RECOVER ZONE has not since.
func (s *State) ZoneFailed(zone string) bool { return s.failedZones.get(zone) != "" }

// FailedZones returns those zones, sorted.
func (s *State) FailedZones() []string { return s.failedZones.values() }

func (a *EditGroups) applyZones(s *State) {
	if a.FailZone != "" {
		s.failedZones = s.failedZones.with(a.FailZone, a.FailZone)
	}
	if a.RecoverZone != "" {
		s.failedZones = s.failedZones.without(a.RecoverZone)
	}
}
