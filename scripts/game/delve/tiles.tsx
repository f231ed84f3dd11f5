<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" tiledversion="1.8.2" name="tiles" tilewidth="32" tileheight="32" tilecount="27" columns="9">
 <image source="art/tiles.svg" width="288" height="96"/>
</tileset>
