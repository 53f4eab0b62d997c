package ast

// AsOf names a version of a table, by its number or by a time.
type AsOf struct {
	ByTime bool
	Value  Expr
}

// Changes is changes('db.t', From, To) in FROM. To may be nil.
type Changes struct {
	Table, From, To Expr
	Alias           string
}

// ShowHistory is SHOW HISTORY.
type ShowHistory struct {
	Table TableName
	Where Expr
	Limit int64
}

// Flashback is FLASHBACK TABLE to a version.
type Flashback struct {
	Table TableName
	To    AsOf
}

// Undrop is FLASHBACK TABLE ... TO BEFORE DROP.
type Undrop struct {
	Table  TableName
	Rename string
}

// Compact is ADMIN COMPACT TABLE.
type Compact struct{ Table TableName }

// PurgeHistory is ADMIN PURGE HISTORY.
type PurgeHistory struct{ Table TableName }

func (*Changes) relation()       {}
func (*ShowHistory) statement()  {}
func (*Flashback) statement()    {}
func (*Undrop) statement()       {}
func (*Compact) statement()      {}
func (*PurgeHistory) statement() {}
