debian gcc libc6-dev
