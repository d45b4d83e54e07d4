# The check section fails if these or the version differ from the program's.
%global abi_major 1
%global abi_minor 2

Name:           satrun
Version:        0.2.0
Release:        1%{?dist}
Summary:        Automated test runner for satellites on the ground
License:        Apache-2.0
# The project has no public address, so this names the installed manual.
URL:            file://%{_defaultdocdir}/%{name}/README.md
# packaging/build-rpm makes the tarball, and copies the other file from packaging/floor.
Source0:        %{name}-%{version}.tar.gz
Source1:        satrun-floor.conf

BuildRequires:  cmake >= 3.20
BuildRequires:  gawk
BuildRequires:  gcc
BuildRequires:  gettext
BuildRequires:  libcsv-devel
BuildRequires:  make
BuildRequires:  pkgconfig
BuildRequires:  pkgconfig(glib-2.0) >= 2.68
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libcrypt)
BuildRequires:  pkgconfig(libcrypto) >= 3.0
BuildRequires:  pkgconfig(libevent_core)
BuildRequires:  pkgconfig(libevent_extra)
BuildRequires:  pkgconfig(libevent_openssl)
BuildRequires:  pkgconfig(libpcap)
BuildRequires:  pkgconfig(libpq)
BuildRequires:  pkgconfig(libssl) >= 3.0
BuildRequires:  pkgconfig(libxml-2.0)
BuildRequires:  pkgconfig(libzip)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(lua) >= 5.4
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(sqlite3) >= 3.34
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  systemd-rpm-macros

# For CSV files in GB18030 and other character sets.
Requires:       glibc-gconv-extra%{?_isa}
Provides:       satrun-plugin-abi(%{abi_major}) = %{abi_major}.%{abi_minor}

# Nothing links to a plugin.
%global __provides_exclude_from ^%{_libdir}/satrun/

%description
satrun sends a procedure's commands to satellites through their front ends,
and judges each by its telemetry. This package has the program, the bundled
plugins, example campaigns and the manual.

%package devel
Summary:        SDK for satrun plugins
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       cmake-filesystem
Recommends:     cmake
Recommends:     gcc
Recommends:     make
Suggests:       ruby

%description devel
Headers, a CMake package, a pkg-config file and the templates of
"satrun plugin new", for writing adapters, layers, rules, conversions and
transforms.

%package floor
Summary:        The satrun test floor as a service, on one station or many
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       procps-ng
%{?systemd_ordering}
%{?sysusers_requires_compat}

%description floor
The systemd unit and user for "satrun serve", and its module for PostgreSQL.

%prep
%autosetup

%build
# With no build type, the distribution's flags are the only ones.
%cmake -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_LIBDIR=%{_lib}
%cmake_build

%install
%cmake_install
rm "%{buildroot}%{_defaultdocdir}/%{name}/LICENSE"
%find_lang %{name}

%check
satrun="%{buildroot}%{_bindir}/satrun"
test "$("$satrun" --version)" = "satrun %{version}"
"$satrun" plugin list >plugins.txt
grep -Fx "Plugin ABI %{abi_major}.%{abi_minor}" plugins.txt
"$satrun" check configs/demo/campaign.yaml procedures/demo.csv

# From Fedora 42 on, rpm makes the user by itself.
%if 0%{?fedora} < 42
%pre floor
%sysusers_create_compat %{SOURCE1}
%endif

%post floor
%systemd_post satrun-floor.service

%preun floor
%systemd_preun satrun-floor.service

%postun floor
# No restart: that is for a moment which the floor chooses.
%systemd_postun satrun-floor.service

%files -f %{name}.lang
%license LICENSE
%doc %{_defaultdocdir}/%{name}/
%{_bindir}/satrun
%dir %{_libdir}/satrun
%{_libdir}/satrun/plugins/
%dir %{_datadir}/satrun
%{_datadir}/satrun/configs/
%{_datadir}/satrun/procedures/
%{_datadir}/bash-completion/completions/satrun
%{_mandir}/man1/satrun.1*

%files devel
%{_includedir}/satrun/
%{_libdir}/pkgconfig/satrun.pc
%{_datadir}/cmake/satrun/
%{_datadir}/satrun/templates/

%files floor
%{_libdir}/satrun/postgresql.so
%{_unitdir}/satrun-floor.service
%{_sysusersdir}/satrun-floor.conf
%{_tmpfilesdir}/satrun-floor.conf

%changelog
* Sat Jan 02 2027 satrun maintainers - 0.2.0-1
- Add the package satrun-floor; CHANGELOG.md gives the steps to upgrade

* Fri Jan 01 2027 satrun maintainers - 0.1.0-1
- First package; CHANGELOG.md lists the program's changes
