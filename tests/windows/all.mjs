import "./main-job.mjs";
import "./exec.mjs";
import "./install.mjs";
import "./connect.mjs";
