// Package config reads lakeplan.yaml and settles it for one environment: variables are expanded,
// paths joined to the file's folder, and each table given its own engine and policy.
package config

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/intents"
	"lakeplan/lakeschema"
)

// DefaultFile is the name under which the configuration is looked for.
const DefaultFile = "lakeplan.yaml"

// PlatformTeam is the team in Owners that administers the platform.
const PlatformTeam = "platform"

// Config is a project's settings in one environment.
type Config struct {
	File string
	// Env is the chosen environment, or "". Environments are all that the file has.
	Env          string
	Environments []string
	// WrittenEnvironments spells what they all say, before expansion, so that two versions can be compared.
	WrittenEnvironments string
	// Engine is NAME or NAME@VERSION, or "" if the file does not say.
	Engine string
	// Catalog is what stands before each table's name in SQL.
	Catalog string
	Lineage []string
	// Policy holds for tables that the file does not list.
	Policy Policy
	// Owners gives each team's GitHub logins.
	Owners map[string][]string
	// Warehouses are patterns of folders, or of a catalog's names, in which drift looks for tables.
	Warehouses []string
	Tables     []Table
	// Catalogs, Registries and Connections are by name, and Storage holds for every object store.
	Catalogs, Registries, Connections map[string]Properties
	Storage                           Properties
	// WrittenServices digests those four, by their key in the file, so that two versions can be compared.
	WrittenServices map[string][sha256.Size]byte
	// Keys are the positions of the file's top-level keys.
	Keys map[string]lakeschema.Position

	ruleKeys []ruleKey
	// paths says where the file first names each file or folder that must exist.
	paths map[string]namedPath
}

// Table is one managed table.
type Table struct {
	// Name is as the file writes it, and SQLName has the catalog before it.
	Name, SQLName string
	// From is the table, or "" if only its schema file is known. To is the desired schema.
	From, To string
	// Upstream is the subject in a registry that feeds the table, or "".
	Upstream string
	// Declared is a CREATE TABLE file that holds the current schema of plain files.
	Declared string
	Format   string
	Owner    string
	// Engine is the table's own, else the project's.
	Engine string
	// Intents are those written inline, or those of IntentsFile once it has been read.
	Intents     []lakeschema.Intent
	IntentsFile string
	// Aliases are other names and locations under which lineage knows the table.
	Aliases         []string
	LineageComplete bool
	Policy          Policy
	Pos             lakeschema.Position
	// Keys are the positions of the table's keys.
	Keys map[string]lakeschema.Position
}

// Load reads the configuration at path, and the intents files that it names. An empty env chooses no
// environment. getenv is as os.LookupEnv.
func Load(path, env string, getenv func(string) (string, bool)) (*Config, error) {
	data, err := input.ReadDocument(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(path, data, env, getenv)
	if err != nil {
		return nil, err
	}
	if err := c.ReadIntents(input.ReadDocument); err != nil {
		return nil, err
	}
	return c, nil
}

// ReadIntents fills in the intents of each table that has an IntentsFile, from the bytes that read gives.
func (c *Config) ReadIntents(read func(path string) ([]byte, error)) error {
	for i := range c.Tables {
		t := &c.Tables[i]
		if t.IntentsFile == "" {
			continue
		}
		data, err := read(t.IntentsFile)
		if err != nil {
			// Not wrapped: a missing intents file must not pass for a missing configuration.
			return &lakeschema.InputError{Pos: t.Keys["intents"], Problem: "cannot read the intents of " + t.Name + ": " + err.Error()}
		}
		if t.Intents, err = intents.Parse(t.IntentsFile, data); err != nil {
			return err
		}
	}
	return nil
}

// Table returns the table that has this name, with or without the catalog.
func (c *Config) Table(name string) (*Table, error) {
	key, names := nameKey(name), make([]string, len(c.Tables))
	for i := range c.Tables {
		t := &c.Tables[i]
		if key == nameKey(t.Name) || key == nameKey(t.SQLName) {
			return t, nil
		}
		names[i] = t.Name
	}
	return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: c.File}, Problem: fmt.Sprintf("there is no table %q", name), Remedy: choices(name, names, "tables")}
}

func nameKey(name string) string {
	if path, err := lakeschema.ParsePath(name); err == nil {
		return path.Key()
	}
	return name
}

func choices(word string, known []string, key string) string {
	if len(known) == 0 {
		return "add it under " + key
	}
	return input.Choices(word, known)
}

// Parse reads a configuration's bytes, such as its version in git. It opens no file: call ReadIntents.
func Parse(file string, data []byte, env string, getenv func(string) (string, bool)) (*Config, error) {
	root, err := input.DecodeYAML(file, data)
	if err != nil {
		return nil, err
	}
	checkKeys(root, "the file", fileKeys)
	p := newParser(file, env, getenv)
	c := p.config
	for _, e := range root.Get("environments").Entries() {
		c.Environments = append(c.Environments, e.Key.Name())
	}
	if env != "" && !slices.Contains(c.Environments, env) && root.Err() == nil {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: fmt.Sprintf("there is no environment %q", env), Remedy: choices(env, c.Environments, "environments")}
	}
	c.WrittenEnvironments = spelled(root.Get("environments"))
	for _, key := range serviceKeys {
		if n := root.Get(key); n != nil {
			if c.WrittenServices == nil {
				c.WrittenServices = map[string][sha256.Size]byte{}
			}
			c.WrittenServices[key] = sha256.Sum256([]byte(spelled(n)))
		}
	}
	p.readEnvironments(root)
	p.readServices(c, root, p.env)
	p.readProject(root)
	if err := p.readTables(root.Get("tables")); err != nil {
		return nil, err
	}
	if err := root.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// Logins returns the GitHub logins of a team, whose name matches in any case.
func (c *Config) Logins(team string) []string {
	for name, logins := range c.Owners {
		if strings.EqualFold(name, team) {
			return logins
		}
	}
	return nil
}
