package sqlerr

// The codes of accounts and privileges.
const (
	NoSuchGrant     Code = 1141
	TableDenied     Code = 1142
	WrongGrantLevel Code = 1144
	PrivilegeNeeded Code = 1227
	ViewNoExplain   Code = 1345
	CannotUser      Code = 1396
	BadPassword     Code = 1819
	UnknownRole     Code = 3523
)
