package backup

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// pack writes the archive of a backup's parts and a state folder's lasting files.
func pack(ctx context.Context, w io.Writer, parts, stateDir string) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	add := func(name string, file *os.File) error {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
			return err
		}
		_, err = io.CopyN(archive, file, info.Size()) // A round's log may still be growing.
		return cmp.Or(err, ctx.Err())
	}
	for _, part := range []string{manifestFile, dumpFile, packFile} {
		if err := walk(parts, func(name string) bool { return name == part }, add); err != nil {
			return err
		}
	}
	own := func(name string) bool { return lasting(name) && name != manifestFile && name != packFile }
	return errors.Join(walk(stateDir, own, add), archive.Close(), zipped.Close())
}

// walk opens each plain file under those of dir's names that are wanted.
func walk(dir string, wanted func(name string) bool, visit func(name string, file *os.File) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case err != nil || name == ".":
			return err
		case !wanted(top) && entry.IsDir():
			return fs.SkipDir
		case !wanted(top) || !entry.Type().IsRegular():
			return nil
		}
		file, err := os.Open(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) { // It was someone's temporary file.
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		return visit(name, file)
	})
}

// open reads an archive as far as its first file, which must be the manifest.
func open(file io.Reader) (zipped io.Reader, archive *tar.Reader, err error) {
	zipped, err = gzip.NewReader(file)
	if err != nil {
		return nil, nil, err
	}
	archive = tar.NewReader(zipped)
	first, err := archive.Next()
	if err == nil && first.Name != manifestFile {
		err = errors.New("it has no manifest")
	}
	return zipped, archive, err
}

func isArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = open(file)
	return err == nil
}

func unpack(ctx context.Context, path, dir string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	zipped, archive, err := open(file)
	for name := manifestFile; err == nil; {
		if err := cmp.Or(extract(dir, name, archive), ctx.Err()); err != nil {
			return err
		}
		var next *tar.Header
		next, err = archive.Next()
		if err == io.EOF { //nolint:errorlint // Any other end is damage.
			_, err = io.Copy(io.Discard, zipped) // The checksum comes last.
			return err
		} else if err == nil {
			name = next.Name
			if top, _, _ := strings.Cut(name, "/"); !fs.ValidPath(name) || !lasting(top) || next.Typeflag != tar.TypeReg {
				err = fmt.Errorf("it holds %q, which no backup does", name)
			}
		}
	}
	return err
}

func extract(dir, name string, content io.Reader) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
