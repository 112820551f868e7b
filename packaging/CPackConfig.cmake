# The deb and the rpm. ./dev package sets CPACK_PACKAGE_VERSION, CPACK_PACKAGE_DESCRIPTION_SUMMARY and
# CPACK_INSTALLED_DIRECTORIES.
set(CPACK_PACKAGE_NAME hotsoak)
set(CPACK_PACKAGE_FILE_NAME hotsoak)
set(CPACK_PACKAGE_VENDOR "The hotsoak project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "Tests a node or a fleet under load, and names the part that is at fault.")
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_THREADS 0)

# The GPU vendors' libraries, MPI and UCX are loaded only on need, so no package must be installed.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fio)
# Debian 11 cannot read zstd.
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_COMPRESSION_LEVEL 3)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
# Ours, and those of all that docs/licences.md says is in a package.
string(JOIN " AND " CPACK_RPM_PACKAGE_LICENSE Apache-2.0 "Apache-2.0 WITH LLVM-exception" BSD-3-Clause BSL-1.0
       "GPL-3.0-only WITH GCC-exception-3.1" LGPL-2.1-only LGPL-3.0-or-later MIT NCSA Zlib)
# The bundled libraries must not be offered to other packages.
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.28")
set(CPACK_RPM_PACKAGE_RECOMMENDS fio)
set(CPACK_RPM_PACKAGE_RELOCATABLE ON)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/man /usr/share/man/man1 /usr/share/zsh
    /usr/share/zsh/site-functions /usr/share/bash-completion /usr/share/bash-completion/completions)
# The files go in as they were tested, and with no links under /usr/lib/.build-id.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __os_install_post %{nil}
%define _build_id_links none
%define _binary_payload w3T.xzdio")
