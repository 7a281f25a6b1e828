# Runs the tests with the `gradle` on PATH, which keeps its caches beside the working folder.
exec gradle --offline --no-daemon --quiet --gradle-user-home ../gradle-home test
