<?php

/**
 * Plugin Name: flashgate
 * Description: Runs a drop from the product's own page. flashgate draws the winners, and only they can pay.
 * Version: 0.0.0
 * Requires at least: 6.9
 * Requires PHP: 8.1
 * Requires Plugins: woocommerce
 * WC requires at least: 9.9
 * WC tested up to: 11.0
 * Text Domain: flashgate
 * Domain Path: /languages
 */

declare(strict_types=1);

defined('ABSPATH') || exit;

require __DIR__ . '/src/autoload.php';

Flashgate\WordPress\Plugin::start(__FILE__);
