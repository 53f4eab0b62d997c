// Package sql holds tests that give the same SQL to the engine and to a real MySQL.
package sql
