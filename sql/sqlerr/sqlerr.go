// Package sqlerr is the error that a user can fix: it carries MySQL's error
// number, survives wrapping and crosses the network between nodes.
package sqlerr

import (
	"errors"
	"fmt"
)

// Code is a MySQL server error number.
type Code uint16

// The codes that Cistern raises.
const (
	DatabaseExists      Code = 1007
	CannotDropDB        Code = 1008
	OutOfMemory         Code = 1041
	DatabaseDenied      Code = 1044
	AccessDenied        Code = 1045
	NoDatabase          Code = 1046
	NullInNotNull       Code = 1048
	UnknownDatabase     Code = 1049
	TableExists         Code = 1050
	BadTable            Code = 1051
	AmbiguousColumn     Code = 1052
	UnknownColumn       Code = 1054
	NotGrouped          Code = 1055
	BadGroupKey         Code = 1056
	NameTooLong         Code = 1059
	DuplicateColumn     Code = 1060
	DuplicateEntry      Code = 1062
	Syntax              Code = 1064
	EmptyQuery          Code = 1065
	DuplicateAlias      Code = 1066
	InvalidDefault      Code = 1067
	NoKeyColumn         Code = 1072
	UnknownThread       Code = 1094
	KillDenied          Code = 1095
	NoTables            Code = 1096
	BadDatabaseName     Code = 1102
	BadTableName        Code = 1103
	Unknown             Code = 1105
	UnknownTarget       Code = 1109
	ColumnTwice         Code = 1110
	BadAggregateUse     Code = 1111
	UnknownCharset      Code = 1115
	TooManyTables       Code = 1116
	TooManyColumns      Code = 1117
	ValueCount          Code = 1136
	UnknownTable        Code = 1146
	BadColumnName       Code = 1166
	UnsafeUpdate        Code = 1175
	NotInTransaction    Code = 1179
	UnknownVariable     Code = 1193
	CannotRollBack      Code = 1196
	WrongArguments      Code = 1210
	Conflict            Code = 1213
	UnionColumns        Code = 1222
	WrongVariableSet    Code = 1231
	NotSupported        Code = 1235
	ReadOnlyVariable    Code = 1238
	OperandColumns      Code = 1241
	SubqueryRows        Code = 1242
	UnknownStatement    Code = 1243
	CollationCharset    Code = 1253
	ColumnOutOfRange    Code = 1264
	CollationMix        Code = 1267
	CollationMix3       Code = 1270
	CollationMixMany    Code = 1271
	UnknownCollation    Code = 1273
	NotUpdatable        Code = 1288
	DuplicateMember     Code = 1291
	BadTime             Code = 1292
	NotPreparable       Code = 1295
	UnknownFunction     Code = 1305
	Interrupted         Code = 1317
	WrongObject         Code = 1347
	ViewVariable        Code = 1351
	ColumnListCount     Code = 1353
	InvalidView         Code = 1356
	NoDefault           Code = 1364
	BadValue            Code = 1366
	TooManyParameters   Code = 1390
	DataTooLong         Code = 1406
	TooDeep             Code = 1436
	TooManyPrepared     Code = 1461
	ViewRecursion       Code = 1462
	NotMember           Code = 1265
	NotInsertable       Code = 1471
	InTransaction       Code = 1568
	ArgumentCount       Code = 1582
	CommentTooLong      Code = 1629
	Overflow            Code = 1690
	NoPartitionForValue Code = 1526
	UnknownPartition    Code = 1735
	RowNotInPartitions  Code = 1748
	NoPartitions        Code = 1747
	ReadOnlyTransaction Code = 1792
	QueryTimeout        Code = 3024
	OrderNotSelected    Code = 3065
	GeneratedValue      Code = 3105
	BadJSON             Code = 3140
	BadJSONArgument     Code = 3141
	BadJSONPath         Code = 3143
	WildJSONPath        Code = 3149
	NotOneOrAll         Code = 3154
	NullJSONName        Code = 3158
	RecursionNeedsUnion Code = 3573
	RecursionOrder      Code = 3574
	RecursionAggregates Code = 3575
	RecursionRead       Code = 3577
	BadWindowUse        Code = 3593
	RecursionDepth      Code = 3636
	BadRegex            Code = 3685
	LocalFilesOff       Code = 3948
	WrongTerminators    Code = 1083
	RegexIndex          Code = 3686
)

// The codes of definitions.
const (
	DuplicateIndex       Code = 1061
	BadColumnSpecifier   Code = 1063
	TwoPrimaryKeys       Code = 1068
	TooManyIndexes       Code = 1069
	TooManyKeyParts      Code = 1070
	BadAutoIncrement     Code = 1075
	DropAllColumns       Code = 1090
	CannotDrop           Code = 1091
	NullInPrimaryKey     Code = 1171
	InvalidUseOfNull     Code = 1138
	WrongUsage           Code = 1221
	BadIndexName         Code = 1280
	BadOnUpdate          Code = 1294
	WrongPartitionValues Code = 1480
	RangeNotIncreasing   Code = 1493
	ListValueTwice       Code = 1495
	TooManyPartitions    Code = 1499
	PartitionNotKey      Code = 1503
	NotPartitioned       Code = 1505
	BadPartitionList     Code = 1507
	DuplicatePartition   Code = 1517
	BadPartitionName     Code = 1567
	BadPartitionValue    Code = 1654
	BadPartitionType     Code = 1659
	GeneratedFunction    Code = 3102
	GeneratedChange      Code = 3106
	GeneratedOrder       Code = 3107
	GeneratedReads       Code = 3108
	GeneratedNumbered    Code = 3109
	PartitionReads       Code = 3855
)

// Error is a failure with a MySQL error number.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// New formats an Error.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported names a construct that Cistern cannot run.
func Unsupported(construct string) error {
	return New(NotSupported, "%s is not supported", construct)
}

// CodeOf returns the code in err's chain, or Unknown.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Unknown
}
