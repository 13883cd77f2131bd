namespace gridwalk {}
