#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# postgresql.sh DIRECTORY: serve a copy of the database there, and run pgbench on it for an hour.
set -eu

export PGHOST=$PWD PGUSER=postgres
cp -r "$1/data" data
"$1/bin/postgres" -D data -k "$PGHOST" -h '' -F -c jit=off &
until "$1/bin/pgbench" -i -I dtGp; do
	kill -0 $!
	sleep 1
done
touch ready
exec "$1/bin/pgbench" -n -T 3600
