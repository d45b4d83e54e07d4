"""Each way of installing gives a satrun that runs its demo, and builds and loads a plugin.

Only the RPMs are compiled anew, so they show that the source is complete, and that nothing needs it afterwards.
"""
import os
import re
import shutil
import tarfile
from pathlib import Path

from harness import BUILD, SOURCE, Case

BUILD_TIMEOUT_S = 800
# This build is about files and paths, so it needs no optimiser.
QUICK = {'CFLAGS': '-O0'}


class Installed(Case):
    def tool(self, *command, **options):
        return self.spawn(*command, **options).wait(0, BUILD_TIMEOUT_S).stdout

    def assert_runs(self, prefix):
        out = self.folder / f'demo-{len(os.listdir(self.folder))}'
        self.tool(prefix / 'bin/satrun', 'demo', '--out', out)
        self.assertTrue((out / 'report.html').exists())
        listing = self.tool(prefix / 'bin/satrun', 'plugin', 'list')
        for plugin in (SOURCE / 'plugins').glob('*/CMakeLists.txt'):
            self.assertRegex(listing, rf'\({re.escape(str(prefix))}/.*/{plugin.parent.name}\.so\)')
        for pattern in ('man/man1/satrun.1*', 'bash-completion/completions/satrun', 'doc/satrun/docs/porting.md',
                        'locale/zh_CN/LC_MESSAGES/satrun.mo',
                        'doc/satrun/README.zh-CN.md', 'doc/satrun/docs/tutorial.zh-CN.md',
                        'doc/satrun/plugins/framing/examples/*.yaml', 'satrun/configs/chinese/指令.csv'):
            self.assertTrue(list(prefix.glob(f'share/{pattern}')), pattern)

    def assert_takes_a_plugin(self, prefix):
        program = prefix / 'bin/satrun'
        self.tool(program, 'plugin', 'new', 'adapter', 'acme')
        self.tool('cmake', '-S', 'acme', '-B', 'acme/build', f'-DCMAKE_PREFIX_PATH={prefix}')
        self.tool('cmake', '--build', 'acme/build')
        self.tool('cmake', '--install', 'acme/build')
        shutil.rmtree(self.folder / 'acme')
        self.assertRegex(self.tool(program, 'plugin', 'list'), rf'acme 0.1.0 \({re.escape(str(prefix))}/')
        self.tool(program, 'plugin', 'test', 'acme')

    def plugin_rpm(self, prefix):
        self.tool(prefix / 'bin/satrun', 'plugin', 'new', 'rule', 'packed')
        self.tool('tar', 'czf', 'packed.tar.gz', 'packed')
        self.tool('rpmbuild', '-tb', '--nodeps', '--define', f'_topdir {self.folder}/plugin',
                  '--define', f'_dbpath {self.folder}/database', 'packed.tar.gz',
                  env={'CMAKE_PREFIX_PATH': str(prefix),
                       'PKG_CONFIG_PATH': str(next(prefix.glob('lib*/pkgconfig')))})
        return next(self.folder.glob('plugin/RPMS/*/satrun-plugin-packed-0*.rpm'))

    def assert_has_the_floor(self, prefix):
        self.assertIn('KillMode=process', (prefix / 'lib/systemd/system/satrun-floor.service').read_text())
        for kind in ('sysusers', 'tmpfiles'):
            self.assertTrue((prefix / f'lib/{kind}.d/satrun-floor.conf').exists())
        self.assertIn('the database failed', self.serve_without_database(prefix))

    def serve_without_database(self, prefix):
        return self.spawn(prefix / 'bin/satrun', 'serve', '.', '--listen', '0', '--database',
                          f'postgresql:///floor?host={self.folder}').wait(2).stderr

    def skip_without(self, *programs):
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f'{program} is absent: packaging/bootstrap install package')

    def test_rpms(self):
        self.skip_without('rpmbuild')
        built = self.tool(SOURCE / 'packaging/build-rpm', "the site's rpms", env=QUICK).splitlines()
        # rpm itself cannot open a path with a quote in it.
        built = [shutil.move(path, self.folder) for path in built]
        main, devel, source = (next(path for path in built if re.match(pattern, Path(path).name)) for pattern in
                               (r'satrun-\d.*(?<!src)\.rpm', r'satrun-devel-\d', r'.*\.src\.rpm'))
        root = self.folder / 'root'
        rpm = ('rpm', '--dbpath', self.folder / 'database')
        abi = re.search(r'satrun-plugin-abi\(1\) = (1\.\d+)', self.tool(*rpm, '-qp', '--provides', main))[1]
        self.assertIn('glibc-gconv-extra', self.tool(*rpm, '-qp', '--requires', main))

        # Only root may use --root, as it calls chroot.
        place = ('--root', root) if os.geteuid() == 0 else ('--badreloc', '--relocate', f'/={root}', *rpm[1:])
        install = ('rpm', '--install', '--nodeps', '--noscripts', *place)
        self.tool(*install, main)
        self.assert_runs(root / 'usr')
        self.assertIn('satrun-devel', self.spawn(root / 'usr/bin/satrun', 'plugin', 'new', 'rule', 'a').wait(2).stderr)
        self.tool(*install, devel)
        plugin = self.plugin_rpm(root / 'usr')
        self.assertIn(f'satrun-plugin-abi(1) >= {abi}\n', self.tool(*rpm, '-qp', '--requires', plugin))
        self.tool(*install, plugin)
        self.tool(root / 'usr/bin/satrun', 'plugin', 'test', 'packed')

        self.assertNotIn('libpq', self.tool(*rpm, '-qp', '--requires', main))
        self.assertIn('needs the package satrun-floor', self.serve_without_database(root / 'usr'))
        floor = next(self.folder.glob('satrun-floor-[0-9]*.rpm'))
        self.assertNotRegex(self.tool(*rpm, '-qp', '--scripts', floor), '(?m)^%|restart satrun-floor')
        self.tool(*install, floor)
        self.assert_has_the_floor(root / 'usr')

        self.tool(*rpm, '--install', '--nodeps', '--define', f'_topdir {self.folder}/sources', source)
        with tarfile.open(next(self.folder.glob('sources/SOURCES/*.tar.gz'))) as sources:
            names = {name.split('/', 1)[1] for name in sources.getnames()}
        self.assertLessEqual({'core/cli/main.c', 'packaging/build-rpm', 'LICENSE'}, names)
        self.assertFalse([name for name in names if name.startswith(('build', '.git/'))])

    def test_installation_can_be_moved(self):
        self.tool('cmake', '--install', BUILD, '--prefix', 'first')
        prefix = (self.folder / 'first').rename(self.folder / 'moved here')
        self.assert_runs(prefix)
        self.assert_takes_a_plugin(prefix)

    def test_folders_may_have_spaces(self):
        (self.folder / 'a source').symlink_to(SOURCE)
        self.tool('cmake', '-S', 'a source', '-B', 'a build', '-DCMAKE_BUILD_TYPE=None')
        self.tool('cmake', '--build', 'a build', '--target', 'catalogue', 'checksum')
        self.satrun('plugin', 'test', next(self.folder.glob('a build/lib*/**/checksum.so')), status=0)

    def test_debs(self):
        if not Path('/etc/debian_version').exists():
            self.skipTest('a .deb needs Debian')
        self.skip_without('dpkg-shlibdeps')
        debs = self.tool(SOURCE / 'packaging/build-deb', 'some debs', BUILD).splitlines()
        deb, floor = sorted(debs, key=lambda path: 'satrun-floor_' in path)
        fields = self.tool('dpkg-deb', '--field', deb, 'Depends', 'Provides')
        for name in ('libcsv3', 'liblua5.4', 'satrun-plugin-abi-1'):
            self.assertIn(name, fields)
        self.tool('dpkg-deb', '--extract', deb, 'root')
        self.assert_runs(self.folder / 'root/usr')
        self.assert_takes_a_plugin(self.folder / 'root/usr')
        self.assertNotIn('libpq', fields)
        self.assertIn('libpq', self.tool('dpkg-deb', '--field', floor, 'Depends'))
        self.tool('dpkg-deb', '--extract', floor, 'root')
        self.assert_has_the_floor(self.folder / 'root/usr')
