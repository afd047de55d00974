/** A comma-separated array of numbers, written by `encode_values` and read by `decodeValues`. */
type EncodedValues = string;

/** Colors, dash patterns and marker paths by style index. Part of the data of every page. */
interface SeriesStyles {
  colors: string[];
  dashes: string[];
  markers: string[];
}
