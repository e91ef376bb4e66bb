# The tests unpack the tarball, which is made from `make install`.
TEST_INPUTS += dist
