package backup

import (
	"archive/tar"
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

// writeArchive writes an archive of the files in partsDir and the portable files in a state folder.
func writeArchive(ctx context.Context, w io.Writer, partsDir, stateDir string) error {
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
		// The copy is limited to the size in the header, since a round's log may still be growing.
		if _, err := io.CopyN(archive, file, info.Size()); err != nil {
			return err
		}
		return ctx.Err()
	}

	for _, part := range []string{manifestFile, dumpFile, packFile} {
		if err := walkFiles(partsDir, func(name string) bool { return name == part }, add); err != nil {
			return err
		}
	}
	// The state folder may hold a manifest and a pack of its own if it was once frozen.
	include := func(name string) bool { return isPortable(name) && name != manifestFile && name != packFile }
	if err := walkFiles(stateDir, include, add); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

// walkFiles opens and visits each regular file in dir. It enters only the
// top-level names that include accepts.
func walkFiles(dir string, include func(name string) bool, visit func(name string, file *os.File) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".":
			return nil
		case !include(topLevel(name)) && entry.IsDir():
			return fs.SkipDir
		case !include(topLevel(name)) || !entry.Type().IsRegular():
			return nil
		}

		file, err := os.Open(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil // It was a temporary file, and has just been removed.
		}
		if err != nil {
			return err
		}
		defer file.Close()
		return visit(name, file)
	})
}

// topLevel returns the first element of a slash-separated path.
func topLevel(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// openArchive reads an archive up to the content of its first file, which must be the manifest.
func openArchive(file io.Reader) (unzipped io.Reader, archive *tar.Reader, err error) {
	unzipped, err = gzip.NewReader(file)
	if err != nil {
		return nil, nil, err
	}
	archive = tar.NewReader(unzipped)
	first, err := archive.Next()
	if err != nil {
		return nil, nil, err
	}
	if first.Name != manifestFile {
		return nil, nil, errors.New("it has no manifest")
	}
	return unzipped, archive, nil
}

func isArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = openArchive(file)
	return err == nil
}

// extractArchive unpacks the archive at path into dir. It refuses any entry that a backup would not hold.
func extractArchive(ctx context.Context, path, dir string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, archive, err := openArchive(file)
	if err != nil {
		return err
	}
	if err := extractFile(dir, manifestFile, archive); err != nil {
		return err
	}

	for ctx.Err() == nil {
		header, err := archive.Next()
		if err == io.EOF { //nolint:errorlint // Only a plain io.EOF is a proper end. Any other error is damage.
			_, err = io.Copy(io.Discard, unzipped) // Reading to the end verifies gzip's checksum.
			return err
		}
		if err != nil {
			return err
		}
		if !fs.ValidPath(header.Name) || !isPortable(topLevel(header.Name)) || header.Typeflag != tar.TypeReg {
			return fmt.Errorf("it holds %q, which no backup does", header.Name)
		}
		if err := extractFile(dir, header.Name, archive); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func extractFile(dir, name string, content io.Reader) error {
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
