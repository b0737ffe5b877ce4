package icetable

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/embedded/storage"
	icebergschema "lakeplan/internal/format/iceberg"
	"lakeplan/internal/input"
)

// stagedTime is the age at which another writer's staged commit is taken as abandoned.
const stagedTime = time.Minute

// publish makes meta the version after base, or the first one.
//
// A hard link takes the version's name atomically, and fails if it is taken. Java's Hadoop catalog is
// weaker on a local disk: it sees that the name is free, and then renames over whatever has it by then.
// Such a writer has its staged file in the folder all that time. So publish waits for staged files
// to go, both before it builds on base and before it believes its own link.
func publish(ctx context.Context, dir string, base *State, meta table.Metadata) error {
	text, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	if _, err := icebergschema.Parse(dir, text, false); err != nil {
		return fmt.Errorf("the commit would leave metadata that cannot be read: %w", err)
	}
	version, suffix := int64(1), ".metadata.json"
	if base != nil {
		version, _ = strconv.ParseInt(hadoopName().FindStringSubmatch(filepath.Base(base.File))[1], 10, 64)
		version++
	}
	if strings.EqualFold(meta.Properties()[table.MetadataCompressionKey], "gzip") {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write(text)
		_ = w.Close()
		text, suffix = zipped.Bytes(), ".gz.metadata.json"
	}
	staged, err := stage(dir, text)
	if err != nil {
		return err
	}
	defer os.Remove(staged)

	newest, err := settle(ctx, dir)
	if err != nil {
		return err
	}
	if base == nil && newest >= 0 || base != nil && newest != version-1 {
		return ErrBeaten
	}
	if base != nil {
		if now, err := readMetadata(storage.New(nil), base.File); err != nil || !bytes.Equal(now, base.text) {
			return ErrBeaten
		}
	}
	final := filepath.Join(dir, fmt.Sprint("v", version, suffix))
	if err := os.Link(staged, final); errors.Is(err, fs.ErrExist) {
		return ErrBeaten
	} else if err != nil {
		if _, statErr := os.Lstat(final); errors.Is(statErr, fs.ErrNotExist) {
			return fmt.Errorf("a commit needs a hard link: %w", err)
		}
		return fmt.Errorf("%w (%w)", ErrInDoubt, err)
	}
	storage.SyncFolder(dir)
	if newest, err = settle(ctx, dir); err != nil {
		return fmt.Errorf("%w (%w)", ErrInDoubt, err)
	}
	if now, err := input.ReadBytes(final); err != nil || !bytes.Equal(now, text) {
		return fmt.Errorf("%w (another writer took version %d as well)", ErrInDoubt, version)
	}
	if newest == version {
		writeHint(dir, version)
	}
	storage.Staged{Folder: dir}.Sweep(time.Hour)
	return nil
}

func stage(dir string, text []byte) (string, error) {
	name := storage.Staged{Folder: dir}.NewName()
	return name, storage.WriteFile(storage.New(nil), name, text)
}

// settle waits for the commits that other writers have staged by now, and returns the newest version.
func settle(ctx context.Context, dir string) (int64, error) {
	v, err := listVersions(dir)
	if err != nil || len(v.staged) == 0 {
		return v.newest, err
	}
	started := time.Now()
	for _, name := range v.staged {
		for time.Since(started) < stagedTime {
			if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || time.Since(info.ModTime()) > stagedTime {
				break
			}
			if pause(ctx, 2*time.Millisecond); ctx.Err() != nil {
				return 0, ctx.Err()
			}
		}
	}
	v, err = listVersions(dir)
	return v.newest, err
}

// writeHint may fail, since readers count up from an older hint.
func writeHint(dir string, version int64) {
	staged, err := stage(dir, []byte(strconv.FormatInt(version, 10)))
	if err != nil {
		return
	}
	_ = os.Remove(filepath.Join(dir, "."+hintFile+".crc")) // Hadoop's checksum of the old hint
	if os.Rename(staged, filepath.Join(dir, hintFile)) != nil {
		_ = os.Remove(staged)
	}
}
