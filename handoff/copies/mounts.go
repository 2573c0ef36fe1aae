package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/sandbox"
)

// EnvMounts names the variable that, when it is "off", makes copies work as they do without mounts.
const EnvMounts = "STEPSEAL_MOUNTS"

// A dependency folder within both limits is copied. That is as quick as a mount, and
// unlike a mount it can be removed. A pnpm workspace has such a folder in every package.
const (
	smallFolderEntries = 100
	smallFolderBytes   = 1 << 20
)

// isWorthMounting reports whether a local file is to be shared with the user's tree, if the system allows.
func (c *Copy) isWorthMounting(file localFile) bool {
	if file.kind != dependency {
		return file.kind == linked
	}
	source := filepath.Join(c.root(), file.name)
	return isFolder(source) && !isSmall(source)
}

func isSmall(dir string) bool {
	var entries, size int64
	// The walk cannot fail. What it cannot read makes the copying fail later.
	_ = filepath.Walk(dir+"/", func(_ string, info fs.FileInfo, _ error) error {
		entries++
		if info != nil && !info.IsDir() {
			size += info.Size()
		}
		if entries > smallFolderEntries || size > smallFolderBytes {
			return fs.SkipAll
		}
		return nil
	})
	return entries <= smallFolderEntries && size <= smallFolderBytes
}

// share shows the copy's programs some of the user's files, in the best way that works here.
//
// The best is an overlay for each folder, which takes no time and keeps writes away from the
// original. Some file systems refuse overlays and allow other mounts. Some systems allow none.
func (c *Copy) share(ctx context.Context, files []localFile) error {
	if !c.isMounted() {
		return c.shareWithoutMounts(files)
	}

	aliases, err := c.AliasObjects(filepath.Join(c.options.Home, "objects"))
	if err != nil {
		return err
	}
	var objects []sandbox.Mount
	for alias, dir := range aliases {
		objects = append(objects, sandbox.Mount{Source: dir, Target: alias, ReadOnly: true})
	}
	c.mounts = slices.Clone(objects)
	for _, file := range files {
		if err := c.addMount(file.name, true); err != nil {
			return err
		}
	}
	if len(files) == 0 || c.tryMounts(ctx) == nil {
		return nil
	}

	c.mounts = objects
	for _, file := range files {
		if err := os.Remove(filepath.Join(c.Dir, file.name)); err != nil {
			return err
		}
		if file.kind == dependency {
			err = c.copyIn(file.name)
		} else {
			err = c.addMount(file.name, false)
		}
		if err != nil {
			return err
		}
	}
	return c.tryMounts(ctx)
}

// WhyNotMounted says why a copy with these options cannot be mounted over the project.
// It returns "" if it can. It may create the options' Home.
func WhyNotMounted(ctx context.Context, options Options) string {
	c := New(options)
	userHome := env.Get(options.Env, "HOME")
	switch {
	case options.Self == "":
		return "there is no stepseal program to make the mounts"
	case env.Get(options.Env, EnvMounts) == "off":
		return EnvMounts + " is off"
	case sandbox.Contains(c.root(), options.Home), userHome != "" && sandbox.Contains(c.root(), userHome):
		return "a mount would hide your home folder or stepseal's state, which is inside the project"
	}

	if err := errors.Join(os.MkdirAll(c.Dir, 0o700), os.MkdirAll(c.cacheDir(), 0o700)); err != nil {
		return err.Error()
	}
	// Older kernels have the other mounts, but cannot make one read-only in this way.
	c.mounts = []sandbox.Mount{{Source: c.cacheDir(), Target: c.cacheDir(), ReadOnly: true}}
	if err := c.tryMounts(ctx); err != nil {
		return "this system allows no private mounts (" + err.Error() + ")"
	}
	return ""
}

func (c *Copy) tryMounts(ctx context.Context) error {
	return c.options.Sandbox.TryMounts(ctx, c.extendRules(sandbox.Rules{}, true))
}

// addMount makes a place in the copy for one of the user's files or folders to be mounted on.
// A folder gets an overlay if withOverlay is set. Anything else is read-only.
func (c *Copy) addMount(name string, withOverlay bool) error {
	mount := sandbox.Mount{Source: filepath.Join(c.root(), name), Target: filepath.Join(c.Dir, name), ReadOnly: true}
	isDir := isFolder(mount.Source)
	if isDir && withOverlay {
		mount.ReadOnly = false
		mount.Layer = filepath.Join(c.layersDir(), strconv.Itoa(len(c.mounts)))
	}
	c.mounts = append(c.mounts, mount)
	if isDir {
		return os.Mkdir(mount.Target, 0o777)
	}
	return os.WriteFile(mount.Target, nil, 0o600)
}

// usableMounts leaves out each mount whose place an earlier program has moved, or replaced with a link.
func (c *Copy) usableMounts() []sandbox.Mount {
	return slices.DeleteFunc(slices.Clone(c.mounts), func(mount sandbox.Mount) bool {
		name, isInCopy := relativeTo(c.Dir, mount.Target)
		if !isInCopy {
			return false
		}
		info, err := os.Lstat(mount.Target)
		return err != nil || info.Mode()&fs.ModeSymlink != 0 || !c.HasFolder(path.Dir(name))
	})
}

func (c *Copy) shareWithoutMounts(files []localFile) error {
	for _, file := range files {
		if file.kind == dependency {
			if err := c.copyIn(file.name); err != nil {
				return err
			}
			continue
		}
		if err := os.Symlink(filepath.Join(c.root(), file.name), filepath.Join(c.Dir, file.name)); err != nil {
			return err
		}
	}
	return nil
}
