import "./play.css";
